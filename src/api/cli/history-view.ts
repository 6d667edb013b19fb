// A person's merge tree and timeline, as lines for a terminal.

import type { ExternalLink, HubPerson, Instant, ServiceBinding } from "../../core/model.js";
import type { LineageEvent } from "../../core/read/lineage.js";
import type { OwnRecord } from "../../core/read/own-records.js";
import { aligned } from "./table.js";

export interface History {
  readonly records: readonly OwnRecord[];
  readonly links: readonly ExternalLink[];
  readonly bindings: readonly ServiceBinding[];
  readonly events: readonly LineageEvent[];
  /** Records that the events name, and that are someone else today. */
  readonly others: readonly HubPerson[];
  /** What the features' events say, by the event's id. */
  readonly eventTexts: ReadonlyMap<string, string>;
}

const ERASED = "(erased)";

export function time(at: Instant): string {
  return at.slice(0, 19).replace("T", " ");
}

export function nameOf(named: Pick<OwnRecord, "displayName" | "nameReading" | "erasedAt">): string {
  if (named.erasedAt) return ERASED;
  return `${named.displayName ?? "(no name)"}${named.nameReading ? ` (${named.nameReading})` : ""}`;
}

/** The records that an event is about. */
export function partiesOf({ personId, payload }: LineageEvent): string[] {
  return [personId, payload.canonicalId, payload.firstId, payload.secondId].filter((id) => typeof id === "string");
}

function linkText({ provider, externalId, verified }: ExternalLink): string {
  return `${provider} ${externalId ?? ERASED}${verified ? "" : " (unverified)"}`;
}

function accountText({ service, serviceUid }: ServiceBinding): string {
  return `${service} ${serviceUid ?? ERASED}`;
}

/** Leaves out those that are empty. */
export function drawSections(sections: Readonly<Record<string, readonly string[]>>): string[] {
  return Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? ["", title, ...lines.map((line) => `  ${line}`)] : [],
  );
}

export class HistoryView {
  private readonly labels: ReadonlyMap<unknown, string>;
  private readonly rowTexts: ReadonlyMap<unknown, string>;

  constructor(private readonly history: History) {
    const { records, others, links, bindings } = history;
    this.labels = new Map([
      ...records.map(({ id }, index) => [id, `[${index + 1}]`] as const),
      ...others.map(({ id }, index) => [id, `[x${index + 1}]`] as const),
    ]);
    this.rowTexts = new Map([
      ...links.map((link) => [link.id, linkText(link)] as const),
      ...bindings.map((binding) => [binding.id, accountText(binding)] as const),
    ]);
  }

  lines(): string[] {
    const { records } = this.history;
    return drawSections({
      Records: records.flatMap((record) => (record.mergedIntoId ? [] : this.tree(record, "", ""))),
      "Other people": this.others(),
      "Timeline (UTC)": this.timeline(),
    });
  }

  private label(id: unknown): string {
    return this.labels.get(id) ?? `[${id}]`;
  }

  private facts({ id, origin, mergedAt, realmKey, bondCode, statusBeforeMerge }: OwnRecord): string[] {
    const { links, bindings } = this.history;
    const ref = origin?.ref ? ` (${origin.ref})` : "";
    return [
      ...(origin ? [`origin   ${time(origin.at)}  ${origin.realmKey}, by ${origin.issuer}${ref}`] : []),
      ...(mergedAt ? [`merged   ${time(mergedAt)}  was ${realmKey}, ${bondCode}, ${statusBeforeMerge}`] : []),
      ...links.filter((link) => link.personId === id && !link.endedAt).map((link) => `link     ${linkText(link)}`),
      ...bindings
        .filter((one) => one.personId === id && one.status !== "revoked")
        .map((one) => `account  ${accountText(one)}${one.status === "active" ? "" : ` (${one.status})`}`),
    ];
  }

  private tree(record: OwnRecord, lead: string, indent: string): string[] {
    const children = this.history.records.filter((other) => other.mergedIntoId === record.id);
    return [
      `${lead}${this.label(record.id)} ${nameOf(record)}  ${record.id}${record.mergedAt ? "" : "  canonical"}`,
      ...this.facts(record).map((fact) => `${indent}${children.length > 0 ? "│" : " "}   ${fact}`),
      ...children.flatMap((child) =>
        child === children.at(-1)
          ? this.tree(child, `${indent}└─ `, `${indent}   `)
          : this.tree(child, `${indent}├─ `, `${indent}│  `),
      ),
    ];
  }

  private others(): string[] {
    const { others, events } = this.history;
    return aligned(
      others.map((other) => {
        const ties = events
          .filter((event) => partiesOf(event).includes(other.id))
          .map((event) => (event.type.endsWith("mark_distinct") ? event.type.replace("_", "ed ") : "once merged"));
        return [`${this.label(other.id)} ${nameOf(other)}`, other.id, [...new Set(ties)].join(", ")];
      }),
    );
  }

  private detailOf({ type, payload, personId }: LineageEvent): string {
    const change = [payload.from, payload.to].filter(Boolean).join(" → ");
    switch (type) {
      case "origin":
        return `${payload.realmKey}, ${payload.bondCode}`;
      case "merge":
        return `into ${this.label(payload.canonicalId)}`;
      case "unmerge":
        return `from ${this.label(payload.canonicalId)}, as ${payload.status}`;
      case "mark_distinct":
      case "unmark_distinct":
        return `from ${this.label(payload.firstId === personId ? payload.secondId : payload.firstId)}`;
      case "realm_join":
        return String(payload.realmKey);
      case "link_vouch":
      case "link_unvouch":
        return `${this.rowTexts.get(payload.linkId)}: ${payload.realmKey}`;
      case "services_change":
        return `${payload.realmKey}: added [${payload.added}], removed [${payload.removed}]`;
      case "attribute_change":
        return `${payload.realmKey}: ${payload.keys}`;
      case "departed":
        return "from the external zone";
      case "arrived":
        return "in the external zone";
      case "directory_change":
        return ["roles", "projects"].filter((list) => payload[list]).join(" and ");
      case "profile_change":
        return "name or reading";
      case "erase":
        return "names, identifiers and reasons";
      default:
        return [this.rowTexts.get(payload.linkId ?? payload.bindingId), change].filter(Boolean).join(": ");
    }
  }

  /** A date stands once. So do the time, actor and reason of one change, which may have several events. */
  private timeline(): string[] {
    const { events } = this.history;
    const rows = events.map((event, index) => {
      const before = events[index - 1];
      const continues = before?.at === event.at && before.actor === event.actor;
      // A merge may follow a side effect of its own, and is the line on which its reason is looked for.
      const repeats = continues && event.type !== "merge" && (event.reason === null || event.reason === before.reason);
      return [
        continues ? "" : time(event.at).slice(11),
        this.label(event.personId),
        event.type,
        this.history.eventTexts.get(event.id) ?? this.detailOf(event),
        repeats
          ? ""
          : `by ${event.actor}${event.actingUser ? ` for ${event.actingUser}` : ""}${event.reason ? `: ${event.reason}` : ""}`,
      ];
    });
    const dateOf = (index: number): string => events[index]?.at.slice(0, 10) ?? "";
    return aligned(rows).flatMap((line, index) => [
      ...(dateOf(index) === dateOf(index - 1) ? [] : [dateOf(index)]),
      `  ${line}`,
    ]);
  }
}
