import { mkdir } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { FastifyInstance } from "fastify";
import { type App, openHub, openKeycloak, openScimTargets } from "../app.js";
import { operator } from "../core/access/operator.js";
import { type Job, startJobs } from "../core/jobs.js";
import type { ScimTarget } from "../core/ports/scim.js";
import { announceServiceChanges } from "../core/registry/admin.js";
import { type FileLock, tryFileLock } from "../db/file-lock.js";
import { checkConnect } from "../features/doctor/index.js";
import { finishMigration } from "../features/upgrade/index.js";
import { SetupError } from "../kernel/errors.js";
import { createLog } from "../kernel/log.js";
import { loadSettings, type Settings } from "../settings.js";
import { buildSchema } from "./graphql/schema.js";
import { GraphQLServer } from "./graphql/server.js";
import { shapeSubgraph } from "./graphql/subgraph.js";
import { Admission } from "./http/admission.js";
import { createHttpServer } from "./http/http-server.js";
import { Metrics } from "./http/metrics.js";
import { addRoutes } from "./http/routes.js";
import type { HubServer, ServerOptions } from "./server-types.js";

/** How long a stop waits for requests under way. */
const DRAIN_MS = 10_000;

/** Servers on a PostgreSQL server may share a home. The embedded database has one. */
async function claimHome({ home, database }: Settings): Promise<FileLock | null> {
  if (database.url !== null) return null;
  await mkdir(home, { recursive: true, mode: 0o700 });
  const lock = tryFileLock(join(home, "serve.lock"));
  if (lock) return lock;
  throw new SetupError(
    `Another server is already running on ${home}. Stop it, or set IDENTITY_HUB_HOME to another folder.`,
  );
}

async function listen(server: FastifyInstance, { host, port }: Settings): Promise<string> {
  try {
    await server.listen({ port, host });
  } catch (error) {
    throw new SetupError(
      `Cannot listen on ${host}:${port} (${(error as NodeJS.ErrnoException).code}). Check HOST and PORT.`,
    );
  }
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.server.address() as AddressInfo).port}`;
}

async function drain(server: FastifyInstance): Promise<void> {
  // A connection that is busy now would otherwise be kept alive after its answer.
  const sweep = setInterval(() => server.server.closeIdleConnections(), 20);
  const deadline = setTimeout(() => server.server.closeAllConnections(), DRAIN_MS);
  await server.close();
  clearInterval(sweep);
  clearTimeout(deadline);
}

async function jobsOf(hub: App, scimTargets: readonly ScimTarget[]): Promise<Job[]> {
  const { refreshSeconds, directory } = hub.settings;
  const { follow, login_service: loginService } = hub.settings.keycloak;
  const keycloak = follow ? { admin: await openKeycloak(hub.settings), loginService } : undefined;
  const serving = {
    scimTargets,
    keycloak,
    refreshSeconds,
    deactivatesLeavers: directory.deactivate_leavers,
  };
  const ofFeatures = await Promise.all(hub.features.map((feature) => feature.jobs?.(hub, serving) ?? []));
  const run = (): Promise<void> => announceServiceChanges(hub);
  return [
    { name: "service changes", everyMs: 60_000, beforeServing: true, run },
    { name: "memory", everyMs: 1_000, run: async () => hub.memory?.sweep() },
    ...ofFeatures.flat(),
  ];
}

export async function assembleServer(options: ServerOptions): Promise<HubServer & { readonly hub: App }> {
  const settings = loadSettings(options.env ?? process.env);
  const log = options.log ?? createLog(settings.logLevel);
  const whole = buildSchema();
  const shaped = shapeSubgraph(whole, settings.federation);
  const scimTargets = await openScimTargets(settings);
  const lock = await claimHome(settings);
  const hub = await openHub(settings, log, { now: options.now, remembers: true }).catch((error) => {
    lock?.release();
    throw error;
  });
  const jobs = await jobsOf(hub, scimTargets).catch(async (error) => {
    await hub.close();
    lock?.release();
    throw error;
  });
  for (const note of await finishMigration({ hub, caller: operator("migrate") })) log.warn(note);
  for (const { fix, what } of hub.database.isEmbedded ? [] : await checkConnect(hub.database.sql)) {
    if (fix) log.warn({ fix }, what);
  }
  // Writers that wait on a lock leave half the places to readers.
  await hub.database.startServing(settings.maxRequests / 2);
  const stopJobs = await startJobs(hub, jobs);
  const admission = new Admission(settings.maxRequests);
  const metrics = new Metrics(hub, admission);
  const countError = (code: string): void => metrics.countError(code);
  const graphql = new GraphQLServer(whole, log, countError, options.plugins);
  const subgraph = shaped === whole ? graphql : new GraphQLServer(shaped, log, countError, options.plugins);
  const graphqlServers = [...new Set([graphql, subgraph])];
  await Promise.all(graphqlServers.map((one) => one.start()));
  const { tracesUrl } = settings;
  const tracing = tracesUrl === null ? null : (await import("./http/tracing.js")).startTracing(tracesUrl, log);
  const server = createHttpServer(hub, metrics, tracing);
  addRoutes(server, hub, { graphql, subgraph }, admission, metrics);

  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    await Promise.all([drain(server), stopJobs()]);
    await Promise.all(graphqlServers.map((one) => one.stop()));
    await hub.close();
    lock?.release();
    await tracing?.stop();
  }
  return { hub, listen: () => listen(server, settings), close: () => (closing ??= close()) };
}
