// The second step of a write: a copy of the loaded people that a command changes in memory, with no I/O.
import { randomUUID } from "node:crypto";
import { Refusal } from "../../kernel/errors.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { parsePersonId } from "../../kernel/person-id.js";
import type { Caller } from "../access/caller.js";
import type { Hub } from "../hub.js";
import { DIRECTORY_PROVIDER } from "../join.js";
import type { BindingStatus, Names, SettableStatus, Trust, Zone } from "../model.js";
import type { Place } from "../registry/registry.js";
import { getBondKind, getRealm, type Registry } from "../registry/registry.js";
import { sameNames } from "../rules/names.js";
import { checkNotOwnStatus } from "../rules/own-status.js";
import { reaches, seesDirectory } from "../rules/trust.js";
import { checkMaxBond, checkMaySetStatus, checkOwnRealm, checkResident, realmToActFor } from "../rules/villages.js";
import { Changes } from "./changes.js";
import { Lookups } from "./lookups.js";
import { noSuchPerson, personErased, tooMany } from "./refusals.js";
import {
  type BindingState,
  claimKey,
  type LinkState,
  type Loaded,
  type Mark,
  type NewLink,
  type NewOrigin,
  type PersonState,
  type RecordState,
  type Target,
} from "./state.js";

type RecordValues = Partial<Pick<RecordState, "status" | "mergedIntoId" | "realmKey" | "bondCode" | keyof Names>>;

/** State is read-only to commands, so that nothing changes without the draft noting it. */
function set<State extends object>(state: State, values: Partial<State>): void {
  Object.assign(state, values);
}

/** randomUUID builds its result from many small strings. Flatten it, or a large import holds them all in memory. */
function newId(): string {
  return randomUUID().toLowerCase();
}

/** The names that a caller with this zone's clearance reads, whoever is writing. */
function namesIn(zone: Zone, { canonical, records }: PersonState): Names {
  const named = [canonical, ...records].find((one) => one.displayName !== null && reaches(zone, one.zone)) ?? canonical;
  return { displayName: named.displayName, nameReading: named.nameReading };
}

export class Draft extends Lookups {
  readonly changes = new Changes();
  readonly registry: Registry;
  readonly directoryZone: Zone;
  readonly seesDirectory: boolean;
  /** The realm that what is written belongs to. A registration names it. Without one, it is each person's current realm. */
  realmKey: string | undefined;

  constructor(
    private readonly hub: Pick<Hub, "directory" | "settings">,
    loaded: Loaded,
    readonly caller: Caller,
  ) {
    super(loaded);
    this.registry = loaded.registry;
    this.directoryZone = hub.directory.zone;
    this.seesDirectory = seesDirectory(caller, this.directoryZone);
  }

  /** How far a link that this draft adds is trusted. A confined caller never says whose a staff token is. */
  trustOf({ channel, localTo }: NewLink): Trust {
    const { caller, registry, realmKey = "" } = this;
    if (!caller.realmKeys) return caller.clearance;
    const isOuter = getRealm(registry, realmKey).zone === "external";
    return isOuter || localTo || channel === this.hub.settings.oidc?.provider ? "confined" : caller.clearance;
  }

  /** The person behind an id that the caller gave in `field`. */
  getEvenErased(id: string, field: string): Target {
    const parsed = parsePersonId(id, [field]);
    const uuid = "uuid" in parsed ? parsed.uuid : this.loaded.enrolled.get(parsed.directoryId);
    if ("directoryId" in parsed && !this.seesDirectory) throw noSuchPerson(field);
    if (uuid === null) {
      const message = "This directory id belongs to nobody in the hub. Enrol or register them first.";
      throw new Refusal("NOT_ENROLLED", message, [field]);
    }
    const target = this.find(uuid);
    if (!target?.record.visible || !target.person.canonical.visible) throw noSuchPerson(field);
    this.realmKey ??= realmToActFor(this.caller, target.person);
    return target;
  }

  get(id: string, field: string): Target {
    const target = this.getEvenErased(id, field);
    if (target.person.canonical.erased) throw personErased(field);
    return target;
  }

  create({ realm, bond }: Place, origin: NewOrigin, names: Names, status: SettableStatus = "active"): Target {
    const record: RecordState = {
      id: newId(),
      zone: realm.zone,
      status,
      statusVia: null,
      statusBeforeMerge: null,
      mergedIntoId: null,
      realmKey: realm.key,
      bondCode: bond.code,
      displayName: names.displayName,
      nameReading: names.nameReading,
      createdAt: Date.now() * 1000,
      erased: false,
      knownTo: [realm.key],
      visible: true,
    };
    const person: PersonState = {
      version: null,
      canonical: record,
      records: [record],
      links: [],
      bindings: [],
      marks: [],
      names,
      allNames: [names],
      joined: false,
      unstoredJoin: null,
    };
    this.persons.set(record.id, person);
    this.changes.newRecords.push({ record, origin });
    return { person, record };
  }

  /** Sets values on one of the person's records, as far as a confined caller may, and says whether any differed. */
  update(person: PersonState, values: RecordValues, record: RecordState = person.canonical): boolean {
    const { caller, registry } = this;
    const { status, mergedIntoId: _, ...standing } = values;
    // Also where nothing differs, or the answer would confirm a guess at what the caller may not read.
    if (Object.keys(standing).length > 0) checkResident(caller, person);
    if (values.realmKey !== undefined) checkOwnRealm(caller, values.realmKey);
    if (caller.realmKeys && values.bondCode !== undefined && values.bondCode !== record.bondCode) {
      checkMaxBond(
        caller,
        { realm: getRealm(registry, values.realmKey ?? record.realmKey), bond: getBondKind(registry, values.bondCode) },
        registry,
      );
    }
    if (record === person.canonical && status && ![record.status, "merged"].includes(status))
      checkMaySetStatus(caller, person);
    return this.grant(person, values, record);
  }

  /** The same, for a change that something other than the caller allows, such as an invitation. */
  grant(person: PersonState, values: RecordValues, record: RecordState = person.canonical): boolean {
    if (Object.entries(values).every(([field, value]) => record[field as keyof RecordValues] === value)) return false;
    // A record that is merged takes the status of the one that it is merged into.
    const status = this.find(values.mergedIntoId)?.record.status ?? values.status;
    if (status && status !== person.canonical.status) checkNotOwnStatus(this.caller, person);
    this.storeJoin(person);
    if (person.version !== null && !this.changes.records.has(record)) {
      this.changes.records.set(record, { ...record });
    }
    const realmKey = values.realmKey ?? this.find(values.mergedIntoId)?.record.realmKey ?? record.realmKey;
    const stored = this.loaded.persons.get(record.id);
    // The realm that the person leaves keeps the name that it knew.
    if (realmKey !== record.realmKey && stored?.canonical.realmKey === record.realmKey) {
      this.changes.realmNames.push({
        recordId: record.id,
        realmKey: record.realmKey,
        zone: record.zone,
        ...namesIn(record.zone, stored),
      });
    }
    set(record, values);
    if (values.realmKey !== undefined) {
      set(record, { zone: getRealm(this.registry, realmKey).zone, knownTo: [...record.knownTo, realmKey] });
    }
    return true;
  }

  /** Makes these the names that the person is shown with, and says whether that is a change. */
  rename(person: PersonState, names: Names): boolean {
    checkResident(this.caller, person);
    if (sameNames(names, person.names) || !this.update(person, names)) return false;
    set(person, { names });
    return true;
  }

  addLink({ person, record }: Target, link: NewLink, clearance: Trust = this.trustOf(link)): LinkState {
    const isTheJoin = link.channel === DIRECTORY_PROVIDER && link.externalId === person.unstoredJoin?.directoryId;
    if (isTheJoin && link.verified) set(person, { unstoredJoin: null });
    this.storeJoin(person);
    // Local links are counted apart, so that a village cannot use up the room of the person's own realm.
    const alike = person.links.filter((one) => one.endedAt === null && one.local === Boolean(link.localTo));
    if (alike.length >= limits.rowsPerPerson) throw tooMany("links");
    const added = this.attach(person, record.id, link, clearance);
    this.changes.newLinks.set(added, person);
    return added;
  }

  endLink(person: PersonState, link: LinkState): void {
    this.storeJoin(person);
    if (!this.changes.newLinks.delete(link)) this.changes.endedLinks.push(link);
    set(link, { endedAt: new Date().toISOString() });
    if (!link.verified || link.local) return;
    this.claims.set(claimKey("link", link.provider, link.externalId), null);
    // The identifier may pass to someone else now, so no village may go on finding this person by it.
    for (const copy of this.caller.realmKeys ? [] : person.links) {
      const isCopy = copy.local && copy.provider === link.provider && copy.externalId === link.externalId;
      if (isCopy && copy.endedAt === null) this.endLink(person, copy);
    }
  }

  bind({ person, record }: Target, account: ChannelHandle, status: BindingStatus): BindingState {
    const [service, serviceUid] = [account.channel, account.externalId];
    const binding = {
      id: newId(),
      personId: record.id,
      service,
      serviceUid,
      status: "revoked",
      visible: true,
    } as const;
    set(person, { bindings: person.bindings.concat(binding) });
    this.changes.newBindings.set(binding, person);
    this.setBindingStatus(person, binding, status);
    return binding;
  }

  setBindingStatus(person: PersonState, binding: BindingState, status: BindingStatus): void {
    this.storeJoin(person);
    const held = person.bindings.filter((one) => one !== binding && one.status !== "revoked");
    if (binding.status === "revoked" && held.length >= limits.rowsPerPerson) throw tooMany("service accounts");
    if (!this.changes.newBindings.has(binding)) this.changes.bindings.add(binding);
    if (status !== "revoked" || binding.status !== "revoked") {
      const holderId = status === "revoked" ? null : binding.personId;
      this.claims.set(claimKey("account", binding.service, binding.serviceUid), holderId);
    }
    set(binding, { status });
  }

  /** The mark belongs to a realm, as a link does. */
  markDistinct(...pair: [Target, Target]): void {
    for (const { person } of pair) this.storeJoin(person);
    const [first, second] = pair[0].record.id < pair[1].record.id ? pair : [pair[1], pair[0]];
    this.changes.marks.push([first.record.id, second.record.id, this.realmKey ?? first.person.canonical.realmKey]);
  }

  unmarkDistinct(pair: readonly PersonState[], marks: readonly Mark[]): void {
    for (const person of pair) this.storeJoin(person);
    this.changes.unmarks.push(...marks);
  }

  /** Stores a join that rests on a shared handle. Every change starts with this, so that none can break the join. */
  storeJoin(person: PersonState): boolean {
    const join = person.unstoredJoin;
    if (join === null) return false;
    set(person, { unstoredJoin: null });
    const link = { channel: DIRECTORY_PROVIDER, externalId: join.directoryId, verified: true };
    this.changes.joins.set(this.attach(person, join.recordId, link, "internal"), person);
    return true;
  }

  private attach(person: PersonState, personId: string, link: NewLink, clearance: Trust): LinkState {
    const { channel: provider, externalId, verified, localTo = null } = link;
    const added = {
      id: newId(),
      personId,
      provider,
      externalId,
      verified,
      local: localTo !== null,
      localTo,
      clearance,
      endedAt: null,
      visible: true,
    };
    set(person, { links: person.links.concat(added) });
    if (verified && !localTo) this.claims.set(claimKey("link", provider, externalId), personId);
    return added;
  }
}
