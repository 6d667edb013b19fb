import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Passes bytes on to a port on loopback, until it is told to swallow them as a broken network does. */
export async function startRelay(port) {
  const sockets = new Set();
  const relay = { silent: false };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (chunk) => relay.silent || to.write(chunk));
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(relay, {
    url: `postgres://postgres@127.0.0.1:${server.address().port}/postgres`,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  });
}
