import type { HubPerson } from "../../core/model.js";
import { Reader } from "../../core/read/reader.js";
import { searchPersons } from "../../core/read/search.js";
import { accountsToRevoke, servicesToGrant } from "../../features/access/index.js";
import { reportServices, type ServiceRow } from "../../features/reports/index.js";
import { limits } from "../../kernel/limits.js";
import { everyPage } from "../../kernel/paging.js";
import { getPeriod, type LocalTime, localTimeIn, type Period } from "../../kernel/period.js";
import { BYTE_ORDER_MARK, csvLines } from "../../kernel/spreadsheet.js";
import { EXISTING, hubTime, print, printAll, tell, withHub, withStorage } from "./run.js";

interface ReportOptions {
  readonly at: string;
  readonly service?: string;
  readonly timeZone?: string;
}

const COLUMNS = {
  service: "service",
  account: "serviceUid",
  account_status: "status",
  person_id: "personId",
  name: "name",
  person_status: "personStatus",
  realm: "realmKey",
  bond: "bondCode",
  as_of: "at",
  account_status_at_end: "finalStatus",
  record_id: "recordId",
  binding_id: "bindingId",
  unit: "unit",
  reason: "why",
  granted_by: "grantedBy",
} as const satisfies Record<string, keyof ServiceRow>;

async function pendingLines(reader: Reader, person: HubPerson): Promise<string[]> {
  const [grant, revoke] = await Promise.all([servicesToGrant(reader, person), accountsToRevoke(reader, person)]);
  const who = `${person.id}  ${person.displayName ?? "(no name)"}`;
  return [
    ...(grant.length > 0 ? [`grant   ${who}  ${grant.join(", ")}`] : []),
    ...revoke.map((account) => `revoke  ${who}  ${account.service} ${account.serviceUid}`),
  ];
}

export function printPending(realmKey: string | undefined): Promise<void> {
  const search = { filter: { servicesPending: true, realmKey }, orderBy: "CREATED", first: limits.pageSize } as const;
  return withHub(
    "services",
    async ({ hub, caller }) => {
      for await (const persons of everyPage((after) => searchPersons(new Reader(hub, caller), { ...search, after }))) {
        const reader = new Reader(hub, caller);
        (await Promise.all(persons.map((person) => pendingLines(reader, person)))).flat().forEach(print);
      }
    },
    EXISTING,
  );
}

async function* reportCsv(
  batches: AsyncIterable<ServiceRow[]>,
  period: Period,
  localTime: LocalTime,
): AsyncGenerator<string> {
  yield BYTE_ORDER_MARK + csvLines([Object.keys(COLUMNS)]);
  const fields = Object.values(COLUMNS);
  let count = 0;
  for await (const rows of batches) {
    yield csvLines(rows.map((row) => fields.map((field) => (field === "at" ? localTime(row.at) : row[field]))));
    count += rows.length;
  }
  const [first, last] = [localTime(period.first), localTime(period.last)];
  tell(`Accounts held ${first === last ? `at ${first}` : `between ${first} and ${last}`}: ${count}.`);
}

export async function printReport({ at, service, timeZone }: ReportOptions): Promise<void> {
  const localTime = timeZone === undefined ? await hubTime() : localTimeIn(timeZone);
  const period = getPeriod(at, localTime, Date.now());
  await withStorage(
    "services",
    (acting) =>
      reportServices(acting, period, localTime(period.last).slice(0, 10), service, (batches) =>
        printAll(reportCsv(batches, period, localTime)),
      ),
    EXISTING,
  );
}
