import type { Command } from "commander";
import { operator } from "../access/caller.js";
import type { Hub } from "../hub.js";
import { limits } from "../limits.js";
import { everyPage } from "../paging.js";
import { accountsToRevoke } from "../person/describe.js";
import type { HubPerson } from "../person/model.js";
import { Reader } from "../person/reader.js";
import { searchPersons } from "../person/search.js";
import { print, withHub } from "./run.js";

async function pendingLines(reader: Reader, person: HubPerson): Promise<string[]> {
  const [{ grant }, revoke] = await Promise.all([reader.pendingServices(person), accountsToRevoke(reader, person)]);
  const who = `${person.id}  ${person.displayName ?? "(no name)"}`;
  return [
    ...(grant.length > 0 ? [`grant   ${who}  ${grant.join(", ")}`] : []),
    ...revoke.map((account) => `revoke  ${who}  ${account.service} ${account.serviceUid}`),
  ];
}

async function printPending(hub: Hub, realmKey: string | undefined): Promise<void> {
  const search = { filter: { servicesPending: true, realmKey }, orderBy: "CREATED", first: limits.pageSize } as const;
  const newReader = (): Reader => new Reader(hub, operator("services"));
  for await (const persons of everyPage((after) => searchPersons(newReader(), { ...search, after }))) {
    const reader = newReader();
    (await Promise.all(persons.map((person) => pendingLines(reader, person)))).flat().forEach(print);
  }
}

export function addServicesCommands(program: Command): void {
  const services = program.command("services").description("report on service accounts");
  services
    .command("pending")
    .description("list the services still to grant and to revoke")
    .option("--realm <key>", "only people in this realm")
    .action(({ realm }: { realm?: string }) => withHub((hub) => printPending(hub, realm)));
}
