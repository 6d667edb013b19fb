import { AggregatorRegistry, Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { App } from "../../app.js";
import { operator } from "../../core/access/operator.js";
import { needsAttention, provisioningStatus } from "../../features/provisioning/index.js";
import { listWebhooks, type WebhookStatus } from "../../features/webhooks/index.js";
import { sharedRead } from "../../kernel/batching.js";
import { metricsOfAllWorkers, workerNumber } from "../workers.js";
import type { Admission } from "./admission.js";
import { checkReady } from "./readiness.js";

const BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10];

type Reading = [label: string, value: number | boolean];

/** The process has one set of these, however many servers it builds. Collecting them starts timers that never stop. */
let processMetrics: Registry | undefined;

/** Labels hold routes, statuses, error codes and the names of providers, services and webhooks, and never anything that a caller sent. */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  private readonly registry = new Registry();
  private readonly durations: Histogram<"route" | "status">;
  private readonly errors: Counter<"code">;

  constructor(hub: App, admission: Admission) {
    const { database, directory } = hub;
    if (processMetrics === undefined) {
      processMetrics = new Registry();
      collectDefaultMetrics({ register: processMetrics });
    }
    if (workerNumber !== null) {
      for (const registry of [this.registry, processMetrics]) registry.setDefaultLabels({ worker: workerNumber });
      AggregatorRegistry.setRegistries([this.registry, processMetrics]);
      // Making one is what has a worker answer the first process.
      new AggregatorRegistry();
    }
    const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
      name: `identity_hub_${name}`,
      help,
      registers: [this.registry],
    });
    const gauge = (name: string, help: string, read: () => number | boolean | Promise<boolean>): Gauge =>
      new Gauge({
        ...named(name, help),
        async collect(): Promise<void> {
          this.set(Number(await read()));
        },
      });

    this.durations = new Histogram({
      ...named("request_duration_seconds", "Time to answer a request."),
      labelNames: ["route", "status"],
      buckets: BUCKETS,
    });
    this.errors = new Counter({ ...named("errors_total", "Errors answered, by code."), labelNames: ["code"] });
    /** While the database is down, it keeps its last values. */
    const gaugeBy = (label: string, name: string, help: string, read: () => Promise<Reading[]>): Gauge =>
      new Gauge({
        ...named(name, help),
        labelNames: [label],
        async collect(): Promise<void> {
          for (const [key, value] of await read().catch(() => [])) this.set({ [label]: key }, Number(value));
        },
      });
    const acting = { hub, caller: operator("serve") };
    // The gauges of one scrape are collected together, and share one reading.
    const webhooks = sharedRead(() => listWebhooks(acting));
    const perWebhook = (name: string, help: string, read: (status: WebhookStatus) => number | boolean): Gauge =>
      gaugeBy("webhook", name, help, async () => (await webhooks()).map((one) => [one.name, read(one)]));
    perWebhook("webhook_lag_seconds", "Age of the oldest event that waits.", ({ lagSeconds }) => lagSeconds);
    perWebhook("webhook_failures", "Attempts that have failed in a row.", ({ failures }) => failures);
    perWebhook("webhook_stopped", "1 after a 410, or while its key does not work.", ({ state }) =>
      ["GONE", "NO_KEY"].includes(state),
    );
    gaugeBy("service", "provision_needs_attention", "1 while `provision status` would fail.", () =>
      Promise.all(
        hub.settings.scimTargets.map(async ({ service }) => [
          service,
          needsAttention(await provisioningStatus(acting, service)),
        ]),
      ),
    );
    gauge("request_places_taken", "Places of http.max_requests in use.", () => admission.taken);
    gauge("ready", "1 while /readyz would pass.", () =>
      checkReady(database).then(
        () => true,
        () => false,
      ),
    );
    gauge("writes_under_way", "Changes running or waiting.", () => database.writes.underWay);
    const { replica } = database;
    if (replica) gauge("replica_in_use", "1 while reads go to the replica.", () => replica.inUse);
    gauge("directory_skipped_files", "Wiki files that cannot be read.", () => directory.wiki.skipped.size);
    if (directory.upstream === null) return;
    gauge("directory_fresh", "1 while the last sync is within the maximum age.", () => directory.isFresh);
    new Counter({
      ...named("directory_degradations_total", "Lookups answered without a provider."),
      labelNames: ["provider"],
      collect(): void {
        this.reset();
        for (const { name, degradations } of directory.providers) this.inc({ provider: name }, degradations);
      },
    });
  }

  countRequest(route: string, status: number, ms: number): void {
    this.durations.observe({ route, status }, ms / 1000);
  }

  countError(code: string): void {
    this.errors.inc({ code });
  }

  async text(): Promise<string> {
    if (workerNumber !== null) return metricsOfAllWorkers();
    return `${await this.registry.metrics()}\n${await processMetrics?.metrics()}`;
  }
}
