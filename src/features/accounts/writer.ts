// The hub and a service cannot commit together, so each pair of writes is ordered
// such that the next run can tell what a crash between them left undone.
import { bindService } from "../../core/commands/bindings.js";
import type { Acting } from "../../core/hub.js";
import type { BindingStatus } from "../../core/model.js";
import { Rejection, type ServiceUser, type UserStore } from "../../core/ports/accounts.js";
import { profileOf } from "./newcomers.js";
import type { Account, KnownPerson } from "./people.js";
import type { Service } from "./service.js";

export class AccountWriter<User extends ServiceUser> {
  constructor(
    private readonly acting: Acting,
    private readonly service: Service,
    private readonly users: UserStore<User>,
  ) {}

  /** True if it changed anything. A status that is not `own` work is one that the hub will not undo by itself. */
  async bind(personId: string, serviceUid: string, status: BindingStatus, own = true): Promise<boolean> {
    const { key: service, via } = this.service;
    return (await bindService(this.acting, { personId, service, serviceUid, status }, own ? via : undefined)).changed;
  }

  /**
   * Comes before disabling: a disabled user whose binding is active looks like the work of the service's admin.
   * Someone erased takes no binding, and never returns.
   */
  async suspend(person: KnownPerson, recordId: string, user: User): Promise<boolean> {
    return !person.erased && this.bind(recordId, user.id, "suspended");
  }

  /** The service goes first, for the same reason. */
  async enable(recordId: string, user: User): Promise<void> {
    if (!user.enabled) await this.setEnabled(user, true);
    await this.bind(recordId, user.id, "active");
  }

  /** Sends a later name and address. True if the user had others. */
  async update(
    person: KnownPerson,
    { bindingId, recordId, userId, unsent }: Account,
    profile = profileOf(person),
  ): Promise<boolean> {
    const user = await this.users.findUser(userId ?? "");
    // A disabled user is left alone: an update sends the whole of it, and may make a passing lock last.
    const changed = user?.enabled === true && (await this.users.setProfile(user, profile));
    await this.acting.hub.database.sql.query(
      `insert into identity.sent_profile select $1, $2, $3 where not identity.is_erased($2) on conflict (binding_id) do update set digest = $3`,
      [bindingId, recordId, unsent],
    );
    return changed;
  }

  async setEnabled(user: User, enabled: boolean): Promise<void> {
    await this.users.setEnabled(user, enabled);
    // GitHub deletes a user that is deactivated.
    if (((await this.users.findUser(user.id))?.enabled ?? false) !== enabled) {
      throw new Rejection(`${this.service.title} accepted the change but did not keep it.`);
    }
  }
}
