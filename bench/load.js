// A closed-loop load generator on raw sockets, because it shares the processors with what it measures.
import { once } from "node:events";
import { connect } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { range } from "./population.js";

const PATIENCE_MS = 60_000;

export function quantile(values, share) {
  const sorted = Float64Array.from(values).sort();
  const position = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export const median = (values) => quantile(values, 0.5);

/** Servers differ in the order of keys and in a last line break, so text that differs is compared again as JSON. */
function check({ body, expected }, head, answer) {
  const isRight = () => answer.trimEnd() === expected || isDeepStrictEqual(JSON.parse(answer), JSON.parse(expected));
  if (head.startsWith("HTTP/1.1 200") && isRight()) return;
  const texts = { asked: body, expected, got: `${head.split("\r\n")[0]} ${answer}` };
  const lines = Object.entries(texts).map(([label, text]) => `  ${label}: ${text.slice(0, 600)}`);
  throw new Error(`Wrong answer.\n${lines.join("\n")}`);
}

/** Calls back with the head and body of each response on a connection that has one request open at a time. */
function onResponse(socket, callback) {
  let [chunks, missing, head] = [[], 0, null];
  socket.on("data", (data) => {
    try {
      chunks.push(data);
      missing -= data.length;
      if (head === null) {
        const start = chunks.length === 1 ? data : Buffer.concat(chunks);
        const end = start.indexOf("\r\n\r\n");
        if (end < 0) return;
        head = start.toString("latin1", 0, end);
        const length = /\r\ncontent-length: *(\d+)/i.exec(head);
        if (!length) throw new Error(`A response without a length:\n${head}`);
        chunks = [start.subarray(end + 4)];
        missing = Number(length[1]) - chunks[0].length;
      }
      if (missing > 0) return;
      const response = [head, (chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)).toString()];
      [chunks, head] = [[], null];
      callback(...response);
    } catch (error) {
      socket.destroy(error);
    }
  });
}

/**
 * Keeps every connection busy for this long, then waits for the open requests. `next` gives a request's `body` and the
 * `expected` answer, both as text. Rejects at the first wrong answer.
 */
export async function load({ port, key }, { next, connections, seconds }) {
  const requestHead = `POST /graphql HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\nauthorization: Bearer ${key}\r\ncontent-type: application/json\r\ncontent-length: `;
  const sockets = range(connections).map(() => connect({ port, host: "127.0.0.1", noDelay: true }));
  const latencies = [];

  const drive = (socket, deadline) =>
    new Promise((resolve, reject) => {
      let asked;
      let sentAt;
      const send = () => {
        asked = next();
        sentAt = performance.now();
        socket.write(`${requestHead}${Buffer.byteLength(asked.body)}\r\n\r\n${asked.body}`);
      };
      socket.on("error", reject).on("close", () => reject(new Error("The server closed a connection.")));
      onResponse(socket, (head, answer) => {
        const now = performance.now();
        latencies.push(now - sentAt);
        check(asked, head, answer);
        if (now < deadline) send();
        else resolve();
      });
      send();
    });

  const giveUp = () => sockets.map((socket) => socket.destroy(new Error("The server stopped answering.")));
  const watchdog = setTimeout(giveUp, seconds * 1000 + PATIENCE_MS);
  try {
    await Promise.all(sockets.map((socket) => once(socket, "connect")));
    const start = performance.now();
    await Promise.all(sockets.map((socket) => drive(socket, start + seconds * 1000)));
    return { rate: latencies.length / ((performance.now() - start) / 1000), latencies };
  } finally {
    clearTimeout(watchdog);
    for (const socket of sockets) socket.destroy();
  }
}
