import type { Command } from "commander";
import { repeatable } from "./run.js";

const output = (): Promise<typeof import("./access-output.js")> => import("./access-output.js");

function previewed(command: Command): Command {
  return command
    .option("--dry-run", "count who would gain and lose the service, and change nothing")
    .option("--force", "go on even if many people lose an account");
}

export function addAccessCommands(program: Command): void {
  const access = program.command("access").description("say who should have which service");
  const rule = access.command("rule").description("manage the rules of what is due");
  previewed(rule.command("add <service>"))
    .description("make a realm's service due to those who meet all that the options name")
    .requiredOption("--realm <key>", "the realm, which must list the service")
    .option("--bond <code>", "with this bond (repeatable)", repeatable)
    .option("--unit <code>", "with a post in this unit, or below it (repeatable)", repeatable)
    .option("--title <title>", "with this title in that post (repeatable)", repeatable)
    .option("--attribute <key=value>", "with this attribute (repeatable, and all must hold)", repeatable)
    .action(async (service, options) => (await output()).addRule(service, options));
  rule
    .command("list")
    .description("list the rules")
    .option("--realm <key>", "only this realm's")
    .option("--json", "print them as JSON")
    .action(async (options) => (await output()).printRules(options));
  previewed(rule.command("remove <id>"))
    .description("remove a rule")
    .action(async (id, options) => (await output()).removeRule(id, options));
  for (const [name, granted] of [
    ["grant", true],
    ["deny", false],
    ["clear", null],
  ] as const) {
    const command = access
      .command(`${name} <person> <service>`)
      .description(
        granted === null
          ? "remove a person's grant or denial"
          : `${name} a service to a person, given by id or as PROVIDER:ID`,
      )
      .requiredOption("--reason <text>", "why")
      .action(async (person, service, options) =>
        (await output()).setException(person, { ...options, service, granted }),
      );
    if (granted !== null) command.option("--until <day>", "its last day");
  }
  access
    .command("claim <person> <service> <account>")
    .description("make a person the owner of a robot's or a shared account")
    .option("--reason <text>", "what it is for")
    .action(async (person, service, serviceUid, options) =>
      (await output()).claim(person, { ...options, service, serviceUid }),
    );
  access
    .command("why <id-or-provider> [external-id]")
    .description("say why each service is due to a person, denied or held")
    .option("--json", "print it as JSON")
    .action(async (first, externalId, options) => (await output()).printWhy(first, externalId, options));

  const review = program.command("review").description("have managers sign off their people's accounts");
  review
    .command("start <name>")
    .description("take the live accounts, and give each to its holder's manager")
    .option("--realm <key>", "only the people of this realm")
    .option("--service <name>", "only this service")
    .action(async (name, { realm, service }) => (await output()).start({ name, realmKey: realm, service }));
  review
    .command("status [name]")
    .description("show how far the reviews are, and who has yet to decide")
    .option("--json", "print it as JSON")
    .action(async (name, options) => (await output()).printStatus(name, options));
  review
    .command("report <name>")
    .description("print the auditor's CSV")
    .action(async (name) => (await output()).printReviewReport(name));
  review
    .command("close <name>")
    .description("close a review for good, and log its report's digest")
    .action(async (name) => (await output()).close(name));
}
