import { type Command, Option } from "commander";
import { type App, openKeycloak } from "../../app.js";
import type { Acting } from "../../core/hub.js";
import type { MatchOptions, Selection, SyncOptions } from "../../features/keycloak/index.js";
import { conflictLine, line, printOutcome } from "./accounts-output.js";
import { EXISTING, print, printJson, tell, withHub } from "./run.js";

interface Format {
  readonly json: boolean;
}

interface ExportOptions extends Selection {
  readonly role?: string[];
  readonly group?: string[];
  readonly requiredAction?: string[];
}

async function runExport(acting: Acting<App>, options: ExportOptions): Promise<void> {
  const { exportUsers } = await import("../../features/keycloak/index.js");
  const defaults = { realmRoles: options.role, groups: options.group, requiredActions: options.requiredAction };
  const { document, conflicts, boundElsewhere } = await exportUsers(acting, options, defaults);
  printJson(document);
  if (!options.role) tell("warning: Keycloak gives imported users no role. Add --role default-roles-REALM.");
  conflicts.map(conflictLine).forEach(tell);
  tell(
    `${document.users.length} users. Left out: ${boundElsewhere} bound to another user, ${conflicts.length} in conflict.`,
  );
}

async function runSync(acting: Acting<App>, options: SyncOptions & Format): Promise<void> {
  const { syncUsers } = await import("../../features/keycloak/index.js");
  const result = await syncUsers(acting, await openKeycloak(acting.hub.settings), options, tell);
  const { unchanged, conflicts, failures } = result;
  if (failures.length > 0) process.exitCode = 1;
  if (options.json) return printJson(result);
  const counts = printOutcome(result);
  print(
    `${options.dryRun ? "Dry run: " : ""}${counts}, ${unchanged} unchanged, ${conflicts.length} in conflict, ${failures.length} failed.`,
  );
}

async function runReport(acting: Acting<App>, options: MatchOptions & Format): Promise<void> {
  const { reportUsers } = await import("../../features/keycloak/index.js");
  const report = await reportUsers(acting, await openKeycloak(acting.hub.settings), options, tell);
  if (options.json) return printJson(report);
  const { matched, missing, conflicts, unknown } = report;
  for (const match of matched) {
    const notes = [`by ${match.by}`, match.active ? "active" : "not active", match.enabled ? "enabled" : "disabled"];
    print(line("matched", match, `${match.username} (${notes.join(", ")})`));
  }
  for (const entry of missing) print(line("missing", entry, entry.username));
  conflicts.map(conflictLine).forEach(print);
  for (const { userId, username } of unknown) print(`unknown   ${userId}  ${username}`);
  print(
    `${matched.length} matched, ${missing.length} missing, ${conflicts.length} in conflict, ${unknown.length} unknown to the hub.`,
  );
}

function selecting(command: Command): Command {
  return command
    .option("--realm <key>", "this realm of the hub, in place of the internal ones")
    .option("--login-service <name>", "the service whose accounts are login ids (default: the sources of imports)");
}

function matching(command: Command): Command {
  return selecting(command)
    .addOption(new Option("--adopt <by>", "match users that Keycloak already has").choices(["username", "email"]))
    .option("--trust-emails", "adopt by an email that Keycloak has not verified", false)
    .option("--json", "print the result as JSON", false);
}

export function addKeycloakCommands(program: Command): void {
  const keycloak = program.command("keycloak").description("bring people into Keycloak, and keep their users in step");
  selecting(keycloak.command("export"))
    .description("print the active people as a partial import")
    .option("--role <names...>", "realm roles for every user, such as default-roles-staff")
    .option("--group <paths...>", "groups for every user, such as /staff")
    .option("--required-action <aliases...>", "required actions for every user, such as CONFIGURE_TOTP")
    .action((options: ExportOptions) => withHub("keycloak", (acting) => runExport(acting, options), EXISTING));
  matching(keycloak.command("sync"))
    .description("create and bind users, disable those of leavers, and enable those of people who return")
    .option("--dry-run", "say what would happen, and change nothing", false)
    .option("--force", "disable users even if that is many of them", false)
    .action((options: SyncOptions & Format) => withHub("keycloak", (acting) => runSync(acting, options), EXISTING));
  matching(keycloak.command("report"))
    .description("list matched, missing and conflicting users")
    .action((options: MatchOptions & Format) => withHub("keycloak", (acting) => runReport(acting, options), EXISTING));
}
