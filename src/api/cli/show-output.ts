import type { Person } from "../../core/model.js";
import { displayNameOf, grantsOf, listingOf } from "../../core/read/describe.js";
import { wholeLineage } from "../../core/read/lineage.js";
import { listOwnRecords } from "../../core/read/own-records.js";
import { Reader } from "../../core/read/reader.js";
import { getRealm } from "../../core/registry/registry.js";
import { managerOf } from "../../features/organisation/index.js";
import { changesOf } from "../../features/schedule/index.js";
import { factsOf, type PersonFact } from "../../features/statements/index.js";
import { drawSections, type History, HistoryView, nameOf, partiesOf, time } from "./history-view.js";
import { getNamedPerson } from "./named-person.js";
import { drawPosts, postEventTexts } from "./organisation-output.js";
import { EXISTING, print, withHub } from "./run.js";
import { changeCells } from "./schedule-output.js";
import { aligned } from "./table.js";

async function drawSummary(reader: Reader, person: Person): Promise<string[]> {
  const listing = await listingOf(reader, person);
  const hub = person.listing ? null : person;
  const manager = await managerOf(reader, person, {});
  const rows = {
    id: person.id,
    status: `${person.status}${hub?.erasedAt ? `, erased ${time(hub.erasedAt)} UTC` : ""}`,
    realm: hub?.realmKey && `${hub.realmKey} (${getRealm(await reader.registry(), hub.realmKey).zone} zone)`,
    bond: hub?.bondAt && `${hub.bondCode}, since ${time(hub.bondAt)} UTC`,
    manager: manager && `${nameOf(manager)}  ${manager.id}`,
    directory: listing && `${listing.personId} (${listing.source})${hub ? "" : ", not enrolled in the hub"}`,
    handles: listing?.handles.map(({ channel, externalId }) => `${channel} ${externalId}`).join(", "),
    roles: (await grantsOf(reader, person, "roles")).join(", "),
    projects: (await grantsOf(reader, person, "projectIds")).join(", "),
  };
  const displayName = await displayNameOf(reader, person);
  return [
    nameOf({ nameReading: null, erasedAt: null, ...hub, displayName }),
    ...aligned(Object.entries(rows).flatMap(([name, value]) => (value ? [[`  ${name}`, value]] : []))),
  ];
}

async function loadHistory(reader: Reader, person: Person): Promise<History> {
  const [records, links, bindings, events] = await Promise.all([
    listOwnRecords(reader, person.id),
    reader.links(person),
    reader.bindings(person),
    reader.lineage(wholeLineage(person.id)),
  ]);
  const otherIds = new Set(events.flatMap(partiesOf));
  for (const { id } of records) otherIds.delete(id);
  const others = await Promise.all([...otherIds].map((id) => reader.byId(id)));
  const eventTexts = await postEventTexts(reader, events);
  return { records, links, bindings, events, eventTexts, others: others.filter((other) => other !== null) };
}

function factCells({ field, value, source, statements }: PersonFact): string[] {
  const others = statements
    .filter((one) => one.value !== value)
    .map((one) => `${one.source} says ${one.value ?? "(none)"}`);
  return [field, value ?? "(none)", [source ?? "by hand", ...others].join("; ")];
}

async function drawDetails(reader: Reader, person: Person): Promise<string[]> {
  const changes = await changesOf(reader, person);
  return [
    ...drawSections({
      "Who has the say": aligned((await factsOf(reader, person)).map(factCells)),
      Posts: await drawPosts(reader, person),
      "Scheduled changes": aligned(changes.map((change) => changeCells(reader, change))),
    }),
    ...new HistoryView(await loadHistory(reader, person)).lines(),
  ];
}

export function showPerson(first: string, externalId: string | undefined): Promise<void> {
  return withHub(
    "show",
    async (acting) => {
      const reader = new Reader(acting.hub, acting.caller);
      const person = await getNamedPerson(acting, first, externalId);
      const details = person.listing ? [] : await drawDetails(reader, person);
      for (const line of [...(await drawSummary(reader, person)), ...details]) print(line);
    },
    EXISTING,
  );
}
