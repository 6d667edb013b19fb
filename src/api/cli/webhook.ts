import { type Command, Option } from "commander";
import type { WebhookStatus } from "../../features/webhooks/index.js";
import { SetupError } from "../../kernel/errors.js";
import { getPeriod } from "../../kernel/period.js";
import { EXISTING, hubTime, print, printJson, tell, withHub } from "./run.js";

function describe({ name, state, failure, failures, retryAt }: WebhookStatus): string {
  return {
    OK: "ok",
    FAILING: `failing: ${failure}, ${failures} in a row; next try at ${retryAt}`,
    GONE: `stopped: it answered 410; \`webhook replay ${name}\` resumes it`,
    NO_KEY: "stopped: its key is missing, revoked or expired, or lacks identity:list and identity:bind",
    NOT_STARTED: "not started: no server has run with it yet",
  }[state];
}

async function status({ json }: { json?: boolean }): Promise<void> {
  const { listWebhooks } = await import("../../features/webhooks/index.js");
  const webhooks = await withHub("webhook", listWebhooks, EXISTING);
  if (webhooks.some(({ state }) => state !== "OK")) process.exitCode = 1;
  if (json) return printJson(webhooks);
  if (webhooks.length === 0) tell("identity-hub.toml has no [[webhooks]].");
  for (const one of webhooks) {
    print(`${one.name}  ${describe(one)}`);
    print(`  last delivery  ${one.deliveredAt ?? "none"}`);
    print(`  waiting        ${one.nextEventId ? `from event ${one.nextEventId}, ${one.lagSeconds} s old` : "nothing"}`);
  }
}

async function test(name: string): Promise<void> {
  const { testWebhook } = await import("../../features/webhooks/index.js");
  const failure = await withHub("webhook", (acting) => testWebhook(acting, name), EXISTING);
  if (failure) throw new SetupError(`${name} did not take the test message: ${failure.code}.`);
  print(`${name} took the test message.`);
}

async function replay(name: string, { after, since: typed }: { after?: string; since?: string }): Promise<void> {
  const { replayWebhook } = await import("../../features/webhooks/index.js");
  const since = typed === undefined ? undefined : getPeriod(typed, await hubTime(), Number.POSITIVE_INFINITY).first;
  await withHub("webhook", (acting) => replayWebhook(acting, name, { after, since }), EXISTING);
  tell(
    `A running server now sends ${name} the events ${since ? `since ${since}` : after ? `after ${after}` : "that wait"}.`,
  );
}

export function addWebhookCommands(program: Command): void {
  const webhook = program.command("webhook").description("watch, test and replay the webhooks");
  webhook
    .command("status")
    .description("say how far each has got; exit with 1 if any is not ok")
    .option("--json", "print JSON")
    .action(status);
  webhook.command("test <name>").description("send a signed message about nobody").action(test);
  webhook
    .command("replay <name>")
    .description("resume one that is paused or stopped, from where it stands unless told otherwise")
    .option("--since <time>", "send the events from this day or instant on, such as 2027-04-01")
    .addOption(new Option("--after <event>", "send the events after the one with this id").conflicts("since"))
    .action(replay);
}
