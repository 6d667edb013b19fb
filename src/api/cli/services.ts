import type { Command } from "commander";
import { repeatable } from "./run.js";

export function addServicesCommands(program: Command): void {
  const services = program.command("services").description("report on service accounts");
  services
    .command("pending")
    .description("list the services still to grant and to revoke")
    .option("--realm <key>", "only people in this realm")
    .action(async ({ realm }: { realm?: string }) => (await import("./services-output.js")).printPending(realm));
  services
    .command("reconcile <service> [file]")
    .description("compare the hub with a service's own users: those of a file, or of its SCIM target or Keycloak")
    .option("--adopt", "bind the accounts that match exactly one active person")
    .option("--map <field=header>", "the column of id, login, email or left (repeatable)", repeatable)
    .option(
      "--left-when <header=words>",
      "the words of a column that mean an account is disabled (repeatable)",
      repeatable,
    )
    .option("--active-when <header=words>", "those that mean it is live (repeatable)", repeatable)
    .option("--encoding <name>", "as for import")
    .option("--sheet <name>", "the worksheet, if several hold a list")
    .option("--json", "print a list for each situation")
    .action(async (service, file, options) => (await import("./access-output.js")).reconcile(service, file, options));
  services
    .command("report")
    .description("print who had which service on a date, as CSV")
    .requiredOption("--at <date>", "a day such as 2026-04-01, or an instant such as 2026-04-01T09:00:00+09:00")
    .option("--service <name>", "only this service")
    .option("--time-zone <zone>", "the zone of the day, such as Asia/Tokyo (default: the setting time_zone)")
    .action(async (options) => (await import("./services-output.js")).printReport(options));
}
