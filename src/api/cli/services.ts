import type { Command } from "commander";

export function addServicesCommands(program: Command): void {
  const services = program.command("services").description("report on service accounts");
  services
    .command("pending")
    .description("list the services still to grant and to revoke")
    .option("--realm <key>", "only people in this realm")
    .action(async ({ realm }: { realm?: string }) => (await import("./services-output.js")).printPending(realm));
  services
    .command("report")
    .description("print who had which service on a date, as CSV")
    .requiredOption("--at <date>", "a day such as 2026-04-01, or an instant such as 2026-04-01T09:00:00+09:00")
    .option("--service <name>", "only this service")
    .option("--time-zone <zone>", "the zone of the day, such as Asia/Tokyo (default: the setting time_zone)")
    .action(async (options) => (await import("./services-output.js")).printReport(options));
}
