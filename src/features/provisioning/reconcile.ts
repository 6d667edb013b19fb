// Brings one person's users at a target in step. A binding is suspended while its user is being switched on or off,
// so that after a crash it is still among the person's `servicesToRevoke`, and known to be the hub's own work.
import type { Acting } from "../../core/hub.js";
import { Rejection } from "../../core/ports/accounts.js";
import type { ScimTarget, ScimUser, ScimUsers } from "../../core/ports/scim.js";
import {
  type Account,
  AccountWriter,
  type AdoptionKey,
  attempt,
  type ConflictCode,
  conflict,
  emptyOutcome,
  entryOf,
  type KnownPerson,
  type Match,
  namingHandle,
  type Outcome,
  profileOf,
  usernameOf,
} from "../accounts/index.js";
import { type Needs, VIA } from "./needs.js";
import { Search, serviceOf } from "./search.js";
import type { Task, Tasks } from "./tasks.js";

/** What all the people of one pass share. */
export interface Pass {
  readonly target: ScimTarget;
  readonly users: ScimUsers;
  readonly search: Search;
  readonly tasks: Tasks;
  /** Null in a plan. */
  readonly writer: AccountWriter<ScimUser> | null;
}

export function openPass(
  acting: Acting,
  target: ScimTarget,
  tasks: Tasks,
  { signal, adopt, dryRun }: { signal: AbortSignal; adopt?: AdoptionKey | undefined; dryRun: boolean },
): Pass {
  const users = target.connect(signal);
  const search = new Search(acting.hub.database.sql, target, users, adopt);
  return { target, users, search, tasks, writer: dryRun ? null : new AccountWriter(acting, serviceOf(target), users) };
}

type Bound = Account & { readonly userId: string };

class Reconciler {
  readonly outcome = emptyOutcome();

  constructor(
    private readonly pass: Pass,
    private readonly person: KnownPerson,
    private readonly task: Task,
  ) {}

  async run({ entitled, grant, revoke, orphan, lastRevoked }: Needs): Promise<void> {
    const accounts = this.person.accounts.filter((account): account is Bound => account.userId !== null);
    for (const account of accounts) {
      const isHalfDone = account.status === "suspended" && account.setBySync;
      if (isHalfDone || revoke.includes(account.bindingId))
        await this.attempt(account.userId, () => this.follow(account, isHalfDone && entitled));
      else if (account.unsent) await this.attempt(account.userId, () => this.update(account));
    }
    const former = accounts.find(({ bindingId, setBySync }) => bindingId === lastRevoked && setBySync);
    await this.attempt(undefined, async () => {
      if (grant) {
        if (!(former && (await this.takeBack(former))) && !(await this.claim())) await this.create();
      } else if (this.task.creating || orphan) await this.findStrays(entitled);
    });
  }

  private async follow(account: Bound, enabled: boolean): Promise<void> {
    const { service } = this.pass.target;
    const user = await this.pass.users.findUser(account.userId);
    if (!user && !enabled && account.status === "suspended" && account.statusVia === VIA) {
      // The hub was deactivating it, and the target has deleted it.
      await this.switchOff(
        account.recordId,
        { id: account.userId, username: usernameOf(this.person), enabled: false, externalId: null },
        true,
      );
    } else if (!user) {
      // The uid may be a login name that someone bound by hand, whose user is as active as ever.
      const message = `${service} has no user with the bound id. See that the person has none there, and revoke the binding.`;
      this.conflict("USER_GONE", message, account.userId);
    } else if (enabled) await this.switchOn(account.recordId, user);
    else if (user.enabled && !account.trusted && !this.isLike(user)) {
      const message = `Nothing shows that ${user.username} is this person's. Deactivate it in ${service} if it is, and revoke the binding.`;
      this.conflict("BINDING_UNTRUSTED", message, user.id);
    } else await this.switchOff(account.recordId, user, account.status === "active" ? user.enabled : account.setBySync);
  }

  private async update(account: Bound): Promise<void> {
    const entry = entryOf(this.person, { id: account.userId, username: usernameOf(this.person) });
    if ((await this.pass.writer?.update(this.person, account)) ?? true) this.outcome.updated.push(entry);
  }

  /** A village's key can bind any id to a visitor, and must not have a stranger's user deactivated by that. */
  private isLike({ externalId, username }: ScimUser): boolean {
    const { recordIds, logins, emails } = this.person;
    const isNamed = [...logins, ...emails].some(({ value }) => value.toLowerCase() === username.toLowerCase());
    return isNamed || recordIds.includes(externalId ?? "");
  }

  /** A returner gets the user that the hub took away, unless it is gone or has been someone else's since. */
  private async takeBack({ bindingId, recordId, userId }: Bound): Promise<boolean> {
    if ((await this.pass.search.lastBinding(userId))?.bindingId !== bindingId) return false;
    const user = await this.pass.users.findUser(userId);
    if (user) await this.switchOn(recordId, user);
    return user !== null;
  }

  /** Looks for a user that the person has already. False if there is none, and nothing in the way of a new one. */
  private async claim(): Promise<boolean> {
    const { matches, conflicts, newcomers } = await this.pass.search.match(this.person, true);
    this.outcome.conflicts.push(...conflicts);
    for (const match of matches) await this.bind(match);
    return newcomers.length === 0;
  }

  /** For someone who needs no new user, but may have one that no binding names. */
  private async findStrays(entitled: boolean): Promise<void> {
    const { matches, conflicts } = await this.pass.search.match(this.person, false);
    this.outcome.conflicts.push(...conflicts);
    for (const match of matches.filter(({ by }) => by !== "binding")) {
      if (entitled) await this.bind(match);
      else if (match.user.enabled) {
        const user = await this.pass.users.findUser(match.user.id);
        if (user) await this.switchOff(match.recordId, user, true);
      }
    }
  }

  private async bind({ recordId, user, by }: Match<ScimUser>): Promise<void> {
    await this.pass.writer?.bind(recordId, user.id, "active");
    this.outcome[by === "id" ? "bound" : "adopted"].push(entryOf(this.person, user));
  }

  private async create(): Promise<void> {
    const { person } = this;
    const { target, users, tasks, writer } = this.pass;
    // A name is given for good, so the person waits for the right one.
    const handle = (target.userName ?? "email") === "email" ? namingHandle(person) : person.logins[0];
    if (!handle) {
      const lacking =
        { email: "email", any: "login id or email" }[target.userName ?? "any"] ?? `login id on ${target.userName}`;
      return this.conflict("NO_USERNAME", `The person has no trusted ${lacking} to name a user after.`);
    }
    const username = usernameOf(person);
    if (!writer) return void this.outcome.created.push(entryOf(person, { username }));

    // The user is made for the record whose name it has, and so leaves with that record in an unmerge.
    const { recordId } = handle;
    await tasks.noteCreating(recordId, true);
    let user: ScimUser;
    try {
      user = await users.create({ externalId: recordId, username, ...profileOf(person) });
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      const isRefused = error.status !== null && error.status >= 400 && error.status < 500;
      if (isRefused && !this.task.creating && recordId === this.task.recordId)
        await tasks.noteCreating(recordId, false);
      if ((!isRefused || error.status === 409) && (await this.claim())) return;
      throw error;
    }
    await writer.bind(recordId, user.id, "active");
    this.outcome.created.push(entryOf(person, user));
  }

  private async switchOn(recordId: string, user: ScimUser): Promise<void> {
    await this.pass.writer?.suspend(this.person, recordId, user);
    await this.pass.writer?.enable(recordId, user);
    this.outcome.enabled.push(entryOf(this.person, user));
  }

  /** Unless it is `own` work, someone else had shut the person out already, and a return does not undo that. */
  private async switchOff(recordId: string, user: ScimUser, own: boolean): Promise<void> {
    const { writer } = this.pass;
    if (user.enabled) {
      await writer?.suspend(this.person, recordId, user);
      await writer?.setEnabled(user, false);
    }
    if (!this.person.erased) await writer?.bind(recordId, user.id, "revoked", own);
    this.outcome.disabled.push(entryOf(this.person, user));
  }

  private conflict(code: ConflictCode, message: string, ...userIds: string[]): void {
    this.outcome.conflicts.push(conflict(this.person, code, message, userIds));
  }

  private attempt(id: string | undefined, work: () => Promise<void>): Promise<void> {
    return attempt(this.outcome, entryOf(this.person, { id, username: usernameOf(this.person) }), work);
  }
}

/** Throws only if nothing can be done for anyone. */
export async function reconcile(pass: Pass, task: Task, needs: Needs): Promise<Outcome> {
  const reconciler = new Reconciler(pass, await pass.search.person(task.recordId), task);
  await reconciler.run(needs);
  return reconciler.outcome;
}
