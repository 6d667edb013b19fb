// Makes Keycloak follow the hub.

import { setTimeout } from "node:timers/promises";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import { Rejection } from "../../core/ports/accounts.js";
import type { Keycloak, KeycloakUser, UserDefaults } from "../../core/ports/keycloak.js";
import { withLease } from "../../db/lease.js";
import { isMassChange } from "../../kernel/brake.js";
import { SetupError } from "../../kernel/errors.js";
import {
  AccountWriter,
  type Action,
  attempt,
  type Entry,
  emptyOutcome,
  entryOf,
  type Match,
  type Outcome,
  profileOf,
} from "../accounts/index.js";
import { cleanNames, hasProhibitedName } from "./names.js";
import { type Newcomer, newcomerOf, partialImport } from "./new-user.js";
import { KEYCLOAK, whoMaySignIn } from "./people.js";
import { type MatchOptions, type Progress, survey } from "./report.js";

const IMPORT_SIZE = 100;
const PROGRESS_STEP = 500;

export interface SyncOptions extends MatchOptions {
  readonly dryRun: boolean;
  /** Passes the brake. */
  readonly force?: boolean;
}

export interface SyncResult extends Outcome {
  readonly dryRun: boolean;
  unchanged: number;
}

function actionsFor({ person, user, by, account }: Match<KeycloakUser>): Action[] {
  const actions: Action[] = by === "binding" || person.erased ? [] : [by === "id" ? "bound" : "adopted"];
  // Keycloak reads a user under a brute-force lock as disabled, and lets them in again once the lock ends.
  if (!person.active && (user.enabled || account?.status === "active")) actions.push("disabled");
  if (person.active && account?.status === "suspended" && account.setBySync) actions.push("enabled");
  if (person.active && account?.unsent) actions.push("updated");
  return actions;
}

class Sync {
  private readonly writer: AccountWriter<KeycloakUser>;
  private handled = 0;
  private defaults: UserDefaults | null = null;

  constructor(
    private readonly acting: Acting,
    private readonly admin: Keycloak,
    private readonly result: SyncResult,
    private readonly progress: (handled: number) => void,
    private readonly stop: AbortSignal | undefined,
  ) {
    this.writer = new AccountWriter(acting, KEYCLOAK, admin);
  }

  async follow(match: Match<KeycloakUser>): Promise<void> {
    const entry = entryOf(match.person, match.user);
    const actions = actionsFor(match);
    if (actions.length === 0) this.result.unchanged++;
    await this.attempt(entry, async () => {
      for (const action of actions) {
        if (this.result.dryRun || (await this.apply(action, match))) this.result[action].push(entry);
        else this.result.unchanged++;
      }
    });
  }

  /** A user that is added but not yet bound has the person's id, by which the next run knows it. */
  async create(newcomers: readonly Newcomer[]): Promise<void> {
    if (this.result.dryRun) {
      this.result.created.push(...newcomers.map(({ person, user }) => entryOf(person, user)));
      return;
    }
    this.defaults ??= await this.admin.readDefaults();
    const added = await this.admin.addUsers(partialImport(newcomers, this.defaults)).catch((error: unknown) => {
      if (error instanceof Rejection) return error;
      throw error;
    });
    if (added instanceof Rejection && newcomers.length > 1) {
      // One bad user fails the whole request, without being named.
      for (const newcomer of newcomers) await this.create([newcomer]);
      return;
    }
    for (const { person, user } of newcomers) {
      await this.attempt(entryOf(person, user), async () => {
        if (added instanceof Rejection) throw added;
        const stored = await this.admin.findUser(added.get(user.username) ?? user.id);
        if (!stored) throw new Rejection("Keycloak did not add the user. Another may have its username or email.");
        await this.writer.bind(person.id, stored.id, "active");
        this.result.created.push(entryOf(person, stored));
      });
    }
  }

  /** False if it is no longer called for. */
  private async apply(action: Action, match: Match<KeycloakUser>): Promise<boolean> {
    if (action === "bound" || action === "adopted") {
      await this.writer.bind(match.recordId, match.user.id, "active");
      return true;
    }
    if (action === "updated" && match.account) {
      const profile = profileOf(match.person);
      const { firstName, lastName } = cleanNames({
        firstName: profile.givenName ?? undefined,
        lastName: profile.familyName ?? undefined,
      });
      return this.writer.update(match.person, match.account, {
        ...profile,
        givenName: firstName ?? null,
        familyName: lastName ?? null,
      });
    }
    // In a long run the survey is old by now.
    const allowed = await whoMaySignIn(this.acting.hub.database.sql, [match.recordId]);
    if (allowed.has(match.recordId) !== match.person.active) return false;
    const user = await this.admin.findUser(match.user.id);
    if (!user) throw new Rejection("The user is no longer in Keycloak.");
    if (action === "disabled") return this.disable(match, user);
    await this.writer.enable(match.recordId, user);
    return true;
  }

  private async disable({ person, recordId }: Match<KeycloakUser>, user: KeycloakUser): Promise<boolean> {
    if (!user.enabled) {
      // Keycloak's admin may have done that, so a return does not undo it.
      await this.writer.setEnabled(user, false);
      return person.erased || this.writer.bind(recordId, user.id, "suspended", false);
    }
    const suspendedNow = await this.writer.suspend(person, recordId, user);
    try {
      await this.writer.setEnabled(user, false).catch((error: unknown) => {
        if (!(error instanceof Rejection && error.status === 400 && hasProhibitedName(user))) throw error;
        return this.writer.setEnabled({ ...user, ...cleanNames(user) }, false);
      });
    } catch (error) {
      // While the user is known to be enabled, the account must stay among those to revoke.
      const after = await this.admin.findUser(user.id).catch(() => null);
      if (suspendedNow && after?.enabled) await this.writer.bind(recordId, user.id, "active");
      throw error;
    }
    return true;
  }

  private async attempt(entry: Entry, work: () => Promise<void>): Promise<void> {
    this.stop?.throwIfAborted();
    await attempt(this.result, entry, work);
    if (++this.handled % PROGRESS_STEP === 0) this.progress(this.handled);
  }
}

export const LEASE = `provision:${KEYCLOAK.key}`;

/** The caller holds the lease, unless it is a dry run. */
export async function syncAll(
  acting: Acting,
  admin: Keycloak,
  options: SyncOptions,
  progress: Progress,
  stop?: AbortSignal,
): Promise<SyncResult> {
  const { matches, newcomers, conflicts } = await survey(acting.hub, admin, options, progress);
  const result: SyncResult = { dryRun: options.dryRun, ...emptyOutcome(), unchanged: 0, conflicts: [...conflicts] };
  const total = matches.length + newcomers.length;
  const sync = new Sync(acting, admin, result, (handled) => progress(`${handled} of ${total} done.`), stop);
  const enabled = matches.filter(({ user }) => user.enabled);
  const leavers = enabled.filter(({ person }) => !person.active);
  if (isMassChange(leavers.length, enabled.length) && !options.force && !options.dryRun) {
    // A block gets through, unless the blocks alone are too many.
    const blocked = leavers.filter(({ person }) => person.blocked);
    for (const match of isMassChange(blocked.length, enabled.length) ? [] : blocked) await sync.follow(match);
    const done = result.disabled.length > 0 ? "Only blocked people's users were disabled" : "Nothing was done";
    throw new SetupError(
      `${done}: this would disable ${leavers.length} of ${enabled.length} users. If that is right, run \`keycloak sync --force\`.`,
    );
  }
  // Leavers go first, in case the run is cut short.
  for (const match of matches) if (!match.person.active) await sync.follow(match);
  for (const match of matches) if (match.person.active) await sync.follow(match);
  for (let start = 0; start < newcomers.length; start += IMPORT_SIZE)
    await sync.create(newcomers.slice(start, start + IMPORT_SIZE).map(newcomerOf));
  return result;
}

export const syncUsers = operation(
  "operator",
  async (acting: Acting, admin: Keycloak, options: SyncOptions, progress: Progress): Promise<SyncResult> => {
    let result = options.dryRun ? await syncAll(acting, admin, options, progress) : undefined;
    const run = async (stop: AbortSignal): Promise<unknown> =>
      (result = await syncAll(acting, admin, options, progress, stop));
    for (let tries = 0; !result && !(await withLease(acting.hub.database.sql, LEASE, run)); tries++) {
      if (tries === 4) progress("Waiting for a server or a command that is at work on Keycloak.");
      await setTimeout(250);
    }
    return result as SyncResult;
  },
);
