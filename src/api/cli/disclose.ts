import type { Command } from "commander";
import { EXISTING, printJson, tell, withHub, withStorage } from "./run.js";

export function addDiscloseCommand(program: Command): void {
  program
    .command("disclose <id-or-provider> [external-id]")
    .description("print everything held on one person, as JSON")
    .action((first: string, externalId: string | undefined) =>
      withHub(
        "disclose",
        async (acting) => {
          const { disclosePerson } = await import("../../features/privacy/index.js");
          const { getNamedPerson } = await import("./named-person.js");
          printJson(await disclosePerson(acting, await getNamedPerson(acting, first, externalId)));
        },
        EXISTING,
      ),
    );
  program
    .command("compact")
    .description("write the embedded database's files anew, so that none holds what has been erased")
    .action(async () => {
      await withStorage("compact", (await import("../../features/privacy/index.js")).compact, EXISTING);
      tell("Compacted. No file of the database holds what was erased before this.");
    });
}
