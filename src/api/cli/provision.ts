import { type Command, Option } from "commander";
import type { App } from "../../app.js";
import type { Acting } from "../../core/hub.js";
import type { RunOptions, RunResult, Status } from "../../features/provisioning/index.js";
import { SetupError } from "../../kernel/errors.js";
import { printOutcome } from "./accounts-output.js";
import { EXISTING, hubTime, print, printJson, tell, withHub } from "./run.js";

type Options = RunOptions & { readonly json: boolean };

function chosen({ hub }: Acting<App>, service: string | undefined): App["settings"]["scimTargets"] {
  const all = hub.settings.scimTargets;
  if (all.length === 0) throw new SetupError("identity-hub.toml has no [[scim_targets]].");
  const targets = all.filter((target) => service === undefined || target.service === service);
  if (targets.length > 0) return targets;
  throw new SetupError(`No SCIM target has that service. There are: ${all.map((one) => one.service).join(", ")}.`);
}

function printResult(result: RunResult): void {
  const { service, dryRun, conflicts, failures, brake, problem } = result;
  const counts = printOutcome(result);
  print(
    `${dryRun ? "Plan for " : ""}${service}: ${counts}, ${conflicts.length} in conflict, ${failures.length} failed.`,
  );
  if (problem) print(`Stopped: ${problem}`);
  if (!brake) return;
  print(
    `The brake holds: ${brake.people} of the ${brake.size} people on ${service} would lose their account, or lately have. ` +
      `If that is right, run: identity-hub provision run ${service} --force`,
  );
}

async function run(acting: Acting<App>, service: string | undefined, options: Options, dryRun: boolean): Promise<void> {
  const { openScimTargets } = await import("../../app.js");
  const { planProvisioning, runProvisioning } = await import("../../features/provisioning/index.js");
  const targets = await openScimTargets({ ...acting.hub.settings, scimTargets: chosen(acting, service) });
  const operation = dryRun ? planProvisioning : runProvisioning;
  const results = await Promise.all(targets.map((target) => operation(acting, target, options, tell)));
  if (results.some(({ failures, brake, problem }) => failures.length > 0 || brake || problem)) process.exitCode = 1;
  if (options.json) printJson(results);
  else results.forEach(printResult);
}

async function printStatus(status: Status): Promise<void> {
  const { service, realms, accounts, waiting, held, stuck, behind, brakedAt, problem, retryAfter } = status;
  const time = await hubTime();
  print(
    `${service}: ${accounts} accounts, ${waiting} waiting, ${held} held, ${stuck.length} stuck, ${behind} events behind.`,
  );
  if (!status.started) print("  Not started. Start the server, or run: identity-hub provision run");
  if (realms.length === 0) print(`  No realm lists ${service} among its services, so nobody gets an account.`);
  if (problem) print(`  ${problem}${retryAfter ? ` It has asked to be left alone until ${time(retryAfter)}.` : ""}`);
  if (brakedAt)
    print(`  The brake has held leavers since ${time(brakedAt)}. See: identity-hub provision plan ${service}`);
  for (const { personId, code, leaving, retryAt } of stuck) {
    print(`  ${leaving ? "leaver" : "joiner"}  ${personId}  ${code}  next try ${time(retryAt)}`);
  }
}

async function showStatus(acting: Acting<App>, service: string | undefined, { json }: Options): Promise<void> {
  const { needsAttention, provisioningStatus } = await import("../../features/provisioning/index.js");
  const all = await Promise.all(chosen(acting, service).map((target) => provisioningStatus(acting, target.service)));
  if (all.some(needsAttention)) process.exitCode = 1;
  if (json) return printJson(all);
  for (const status of all) await printStatus(status);
}

export function addProvisionCommands(program: Command): void {
  const provision = program.command("provision").description("create and deactivate accounts at SCIM targets");
  const adopt = new Option("--adopt <by>", "match users that the target already has").choices(["username", "email"]);
  function add(name: string, work: typeof showStatus): Command {
    return provision
      .command(name)
      .argument("[service]", "only this target")
      .option("--json", "print the result as JSON", false)
      .action((service: string | undefined, options: Options) =>
        withHub("provision", (acting) => work(acting, service, options), EXISTING),
      );
  }
  add("plan", (...args) => run(...args, true))
    .description("say what a run would do, and change nothing")
    .addOption(adopt);
  add("run", (...args) => run(...args, false))
    .description("bring every account in step now")
    .addOption(adopt)
    .option("--force", "pass the brake, this once", false);
  add("status", showStatus).description("show who waits or is stuck, without asking the target");
}
