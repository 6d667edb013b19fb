// What is dated for later in the organisation.
import { operation } from "../../core/access/gate.js";
import type { Reader } from "../../core/read/reader.js";
import { visibleTo } from "../../core/read/visibility.js";
import type { Day } from "../../kernel/day.js";
import { checkPageSize } from "../../kernel/paging.js";
import { findUnitById, inSight } from "./units.js";

export interface OrgChange {
  readonly day: Day;
  readonly kind: string;
  readonly unitId: string;
  readonly name: string | null;
  readonly count: number;
}

const CHANGES = `select unit_id, first_day as day, 'opens' as kind, null as name, 0 as count from identity.org_unit where first_day > $1
  union all select unit_id, last_day, 'closes', null, 0 from identity.org_unit where last_day >= $1
  union all select unit_id, lower(next.days), change.kind, change.name, 0
    from identity.org_unit_version next join identity.org_unit_version was using (unit_id), lateral (values
      ('renamed', next.name, next.name <> was.name),
      ('moved', (select name from identity.org_unit_version where unit_id = next.parent_id and days @> lower(next.days)),
        next.parent_id is distinct from was.parent_id)) change (kind, name, happens)
    where lower(next.days) > $1 and upper(was.days) = lower(next.days) and happens
  union all select unit_id, case when started then due_on - 1 else due_on end, case when started then 'posts_end' else 'posts_begin' end, null, count(*)::int
    from identity.org_post where due_on > $1 group by 1, 2, 3`;

export const listChangesToCome = operation(
  "identity:read",
  async (reader: Reader, asked: { readonly unitId?: string | null; readonly first: number }) => {
    const unit = asked.unitId == null ? undefined : await findUnitById(reader, asked.unitId);
    if (unit === null) return [];
    return reader.search((sql) =>
      sql.query<OrgChange>(
        `select day::text, kind, unit_id as "unitId", name, count from (${CHANGES}) change join identity.org_unit unit using (unit_id)
       where ${inSight(visibleTo(reader.caller), "unit")} and ($2::uuid is null or unit_id = $2) order by change.day, code, kind limit $3`,
        [reader.today, unit?.id, checkPageSize(asked.first, "first")],
      ),
    );
  },
);
