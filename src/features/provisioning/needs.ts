// What a person needs at a target, as SQL about the row `canonical`. The service is `$1`.

import { ownedBy, personOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { queryOne, type Sql, type Statement } from "../../db/sql.js";
import { isDue, toGrant, toRevoke } from "../access/index.js";
import { IS_OUTDATED } from "../accounts/index.js";

/** Noted beside each status that provisioning gives a binding. */
export const VIA = "provision";

const ACCOUNTS = `select from ${ownedBy(EVERYTHING, "canonical.principal_id", "service_binding", "b")} where b.service = $1`;
const GRANT = `exists (${toGrant(EVERYTHING)} and wanted = $1)`;
const REVOKE = `${toRevoke(EVERYTHING)} and b.service = $1`;
/** A forced erasure revokes a binding and forgets its user, who is still active. */
const ORPHAN = `(canonical.erased_at is not null and exists (${ACCOUNTS} and b.revoked_at >= canonical.erased_at))`;
const HALF_DONE = `exists (${ACCOUNTS} and b.status = 'suspended' and b.status_via = '${VIA}')`;

export const HAS_NEEDS = `(${GRANT} or exists (${REVOKE}) or ${ORPHAN} or ${HALF_DONE} or exists (${ACCOUNTS} and ${IS_OUTDATED}))`;
export const LEAVING = `case when exists (${REVOKE}) then case canonical.status when 'blocked' then 'blocked' else 'left' end end`;

export interface Needs {
  /** Whether the service is due to the person. */
  readonly entitled: boolean;
  readonly grant: boolean;
  /** The ids of bindings. */
  readonly revoke: readonly string[];
  readonly orphan: boolean;
  /** The binding that was revoked last. */
  readonly lastRevoked: string | null;
}

const NEEDS: Statement = {
  name: "provision-needs",
  text: `select ${GRANT} as "grant", array(${REVOKE}) as revoke, ${ORPHAN} as orphan,
      ${isDue("$1")} as entitled,
      (select b.binding_id from ${ownedBy(EVERYTHING, "canonical.principal_id", "service_binding", "b")}
       where b.service = $1 and b.status = 'revoked' order by b.revoked_at desc limit 1) as "lastRevoked"
    from ${personOf(EVERYTHING, "$2")}`,
};

export function loadNeeds(sql: Sql, service: string, recordId: string): Promise<Needs> {
  return queryOne<Needs>(sql, NEEDS, [service, recordId]);
}
