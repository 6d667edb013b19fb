// Later changes of name and address, as SQL about the account `b` of the row `canonical`.
import { nameOf, ownedBy } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";

/** Of the person's name and their trusted addresses. */
export const PROFILE_DIGEST = `md5(concat(${nameOf("canonical", "display_name", EVERYTHING)}, array(
  select external_id from ${ownedBy(EVERYTHING, "canonical.principal_id", "identity_external_link", "l")}
  where provider = 'email' and verified and ended_at is null and clearance = 'internal' order by 1)))`;

/** A user that was adopted keeps its own name, until the hub's changes. Nor is a stranger's renamed, whose id a village has bound. */
export const IS_OUTDATED = `(b.status = 'active' and canonical.status = 'active' and (b.zone = 'internal' or b.bound_via is not null)
  and exists (select from ${ownedBy(EVERYTHING, "canonical.principal_id", "lineage_event", "e")} where e.at > b.bound_at
    and (event_type in ('profile_change', 'merge') or event_type = 'link_add' and payload ->> 'provider' = 'email'))
  and (select digest from identity.sent_profile where binding_id = b.binding_id) is distinct from ${PROFILE_DIGEST})`;
