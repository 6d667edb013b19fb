import type { Command } from "commander";
import { operator } from "../access/caller.js";
import { Refusal } from "../errors.js";
import { type LineageEvent, wholeLineage } from "../lineage/lineage.js";
import { displayNameOf, grantsOf, listingOf } from "../person/describe.js";
import { findCanonical, resolveByChannel } from "../person/lookup.js";
import type { ExternalLink, Person, RecordSummary, ServiceBinding } from "../person/model.js";
import { Reader } from "../person/reader.js";
import { print, withHub } from "./run.js";

interface Holdings {
  readonly records: readonly RecordSummary[];
  readonly links: readonly ExternalLink[];
  readonly bindings: readonly ServiceBinding[];
  /** A short name for a record, the same in the tree and the timeline. */
  label(id: unknown): string;
}

function time(instant: string): string {
  return instant.slice(0, 19).replace("T", " ");
}

function drawRecord(record: RecordSummary, held: Holdings, lead: string, indent: string): string[] {
  const children = held.records.filter((other) => other.mergedIntoId === record.id);
  const { origin } = record;
  const facts = [
    ...(origin
      ? [`origin   ${origin.realmKey}, by ${origin.issuer}${origin.ref ? ` (${origin.ref})` : ""}, ${time(origin.at)}`]
      : []),
    ...held.links
      .filter((link) => link.personId === record.id && link.endedAt === null)
      .map((link) => `link     ${link.provider} ${link.externalId}${link.verified ? "" : " (unverified)"}`),
    ...held.bindings
      .filter((binding) => binding.personId === record.id && binding.status !== "revoked")
      .map((binding) => `account  ${binding.service} ${binding.serviceUid} (${binding.status})`),
  ];
  return [
    `${lead}${held.label(record.id)} ${record.id}  ${record.mergedAt ? `merged ${time(record.mergedAt)}` : "canonical"}`,
    ...facts.map((fact) => `${indent}${children.length > 0 ? "│" : " "}   ${fact}`),
    ...children.flatMap((child) =>
      child === children.at(-1)
        ? drawRecord(child, held, `${indent}└─ `, `${indent}   `)
        : drawRecord(child, held, `${indent}├─ `, `${indent}│  `),
    ),
  ];
}

function detailOf({ type, payload }: LineageEvent, held: Holdings): string {
  const change = "to" in payload ? [payload.from, payload.to].filter(Boolean).join(" → ") : "";
  if (type === "origin") return `${payload.realmKey}, ${payload.bondCode}`;
  if (type === "merge") return `into ${held.label(payload.canonicalId)}`;
  if (type === "unmerge") return `from ${held.label(payload.canonicalId)}`;
  const link = held.links.find(({ id }) => id === payload.linkId);
  const binding = held.bindings.find(({ id }) => id === payload.bindingId);
  return [payload.provider, link?.externalId, payload.service, binding?.serviceUid, change].filter(Boolean).join(" ");
}

function drawEvent(event: LineageEvent, held: Holdings): string {
  const what = `${held.label(event.personId)} ${event.type.padEnd(14)} ${detailOf(event, held).padEnd(32)}`;
  return `  ${time(event.at)}  ${what}  by ${event.actor}${event.reason ? `: ${event.reason}` : ""}`;
}

async function drawSummary(reader: Reader, person: Person): Promise<string[]> {
  const listing = await listingOf(reader, person);
  const hub = person.listing ? null : person;
  const rows = {
    id: person.id,
    status: person.status,
    realm: hub?.realmKey,
    bond: hub && `${hub.bondCode}, since ${time(hub.bondAt)}`,
    directory: listing && `${listing.personId} (${listing.source})${hub ? "" : ", not enrolled in the hub"}`,
    handles: listing?.handles.map(({ channel, externalId }) => `${channel} ${externalId}`).join(", "),
    roles: (await grantsOf(reader, person, "roles")).join(", "),
    projects: (await grantsOf(reader, person, "projectIds")).join(", "),
  };
  return [
    `${(await displayNameOf(reader, person)) ?? "(no name)"}${hub?.nameReading ? ` (${hub.nameReading})` : ""}`,
    ...Object.entries(rows).flatMap(([name, value]) => (value ? [`  ${name.padEnd(10)} ${value}`] : [])),
  ];
}

async function drawHistory(reader: Reader, person: Person): Promise<string[]> {
  const [records, links, bindings, events] = await Promise.all([
    reader.records(person),
    reader.links(person),
    reader.bindings(person),
    reader.store.lineage(wholeLineage(person.id)),
  ]);
  const labels = new Map<unknown, string>(records.map((record, index) => [record.id, `[${index + 1}]`]));
  const held = { records, links, bindings, label: (id: unknown) => labels.get(id) ?? `[${id}]` };
  const tree = records.flatMap((record) => (record.id === person.id ? drawRecord(record, held, "  ", "  ") : []));
  return ["", "Records", ...tree, "", "Timeline (UTC)", ...events.map((event) => drawEvent(event, held))];
}

/** The person whom a command's arguments name: an id, or a provider and an external id. */
export async function getNamedPerson(reader: Reader, first: string, externalId: string | undefined): Promise<Person> {
  const person = await (externalId === undefined
    ? findCanonical(reader, first)
    : resolveByChannel(reader, first, externalId));
  if (person === null) throw new Refusal("NOT_FOUND", "There is no such person.");
  return person;
}

export function addShowCommand(program: Command): void {
  program
    .command("show <id-or-provider> [external-id]")
    .description("show a person, their merge tree and their timeline")
    .action((first: string, externalId: string | undefined) =>
      withHub(async (hub) => {
        const reader = new Reader(hub, operator("show"));
        const person = await getNamedPerson(reader, first, externalId);
        const lines = [
          ...(await drawSummary(reader, person)),
          ...(person.listing ? [] : await drawHistory(reader, person)),
        ];
        for (const line of lines) print(line);
      }),
    );
}
