// POST /hub/import: the options are the query string, the file is the body, and the answer is a line of JSON per event.
import type { IncomingMessage } from "node:http";
import { PassThrough } from "node:stream";
import { arrayBuffer } from "node:stream/consumers";
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteShorthandOptions } from "fastify";
import type { App } from "../../app.js";
import type { Caller } from "../../core/access/caller.js";
import { denial } from "../../core/access/gate.js";
import { checkRights, importFile, problem, type UploadFlags } from "../../features/import/index.js";
import { Unavailable } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { describeFault } from "../../kernel/log.js";
import { INTERNAL_ERROR } from "../graphql/errors.js";
import { importOptions } from "./import-options.js";
import { Importer, type Line } from "./importer.js";
import { HttpError, knownError } from "./respond.js";

/** A blank line this often keeps a proxy from closing a connection on which an import is being written. */
const HEARTBEAT_MS = 10_000;
const HEADERS = { "content-type": "application/x-ndjson; charset=utf-8", "x-accel-buffering": "no" };
const TOO_LARGE = new HttpError(413, "LIMIT_EXCEEDED", problem("FILE_TOO_LARGE").message);
const NOT_THE_FILE = new HttpError(
  415,
  "BAD_REQUEST",
  "Send the file itself as the body: not a form, and not compressed.",
);
const CUT_OFF = new HttpError(400, "BAD_REQUEST", "The file did not arrive whole.");

/** Files are kept in memory only. All those under way share the limit of one. */
class Files {
  private heldBytes = 0;

  async hold(request: IncomingMessage, work: (bytes: ArrayBuffer) => Promise<void>): Promise<void> {
    let size = 0;
    const count = (bytes: number): void => {
      size += bytes;
      this.heldBytes += bytes;
      if (size > limits.importFileBytes) throw TOO_LARGE;
      if (this.heldBytes > limits.importFileBytes)
        throw new Unavailable("OVERLOADED", "Too many uploads are under way. Try again.");
    };
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        count(chunk.length);
        yield chunk;
      }
    }
    try {
      await work(await arrayBuffer(counted()).catch((error: unknown) => Promise.reject(knownError(error) ?? CUT_OFF)));
    } finally {
      this.heldBytes -= size;
    }
  }
}

function checkBody({ headers }: FastifyRequest): void {
  const isEncoded = (headers["content-encoding"] ?? "identity") !== "identity";
  if (isEncoded || /^multipart\//i.test(headers["content-type"] ?? "")) throw NOT_THE_FILE;
  if (Number(headers["content-length"]) > limits.importFileBytes) throw TOO_LARGE;
}

export function addImportRoute(
  server: FastifyInstance,
  hub: App,
  onlyPost: RouteShorthandOptions,
  callerOf: (request: FastifyRequest) => Promise<Caller>,
): void {
  const [importer, files] = [new Importer(hub), new Files()];

  async function admit(request: FastifyRequest): Promise<{ caller: Caller; flags: UploadFlags }> {
    const caller = await callerOf(request);
    const refused = denial(caller, importFile.need);
    if (refused) throw refused;
    const flags = importOptions(new URL(request.url, "http://hub").searchParams);
    checkRights(caller, flags);
    return { caller, flags };
  }

  async function answer(request: FastifyRequest, reply: FastifyReply, bytes: ArrayBuffer): Promise<void> {
    const gone = new AbortController();
    reply.raw.once("close", () => gone.abort());
    // The lines wait here until one of them settles the status.
    const lines = new PassThrough();
    const write = (line: string): void => void lines.write(`${line}\n`);
    let heartbeat: NodeJS.Timeout | undefined;
    function send({ line, status }: Line): void {
      write(line);
      if (status === undefined || heartbeat) return;
      heartbeat = setInterval(write, HEARTBEAT_MS, "");
      reply.status(status).headers(HEADERS).send(lines);
    }
    try {
      // Again when it starts, because the credential may have been revoked meanwhile.
      await importer.run(async () => ({ ...(await admit(request)), bytes }), gone.signal, send);
    } catch (error) {
      if (!heartbeat) throw error;
      const known = knownError(error);
      if (known === null) hub.log.error({ requestId: request.id, fault: describeFault(error) }, "an import failed");
      const { code, message } = known ?? INTERNAL_ERROR;
      write(JSON.stringify({ errors: [{ message, extensions: { code } }] }));
    }
    clearInterval(heartbeat);
    lines.end();
  }

  server.register(async (scope) => {
    // The body stays unread until the credential has been checked.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    scope.addHook("onClose", () => importer.close());
    scope.all("/hub/import", onlyPost, async (request, reply) => {
      await admit(request);
      checkBody(request);
      await files.hold(request.raw, (bytes) => answer(request, reply, bytes));
      return reply;
    });
  });
}
