import { type App, openKeycloak, openScimTargets } from "../../app.js";
import type { Acting } from "../../core/hub.js";
import type { ServiceUser } from "../../core/ports/accounts.js";
import { Reader } from "../../core/read/reader.js";
import {
  accessOf,
  claimSharedAccount,
  closeReview,
  deleteAccessRule,
  listReviews,
  listRules,
  type ReviewStatus,
  type RuleOutcome,
  readUserList,
  reconcileAccounts,
  reportReview,
  SITUATIONS,
  saveAccessRule,
  setAccessException,
  startReview,
} from "../../features/access/index.js";
import { KEYCLOAK_SERVICE } from "../../features/accounts/index.js";
import type { ReadFlags } from "../../features/import/index.js";
import { findUnit } from "../../features/organisation/index.js";
import { Refusal } from "../../kernel/errors.js";
import { getDay } from "../../kernel/period.js";
import { getNamedPerson } from "./named-person.js";
import { EXISTING, print, printAll, printJson, tell, withHub } from "./run.js";
import { aligned } from "./table.js";

type Format = { readonly json?: boolean };
type Previewed = { readonly dryRun?: boolean; readonly force?: boolean };
type RuleOptions = Previewed & { readonly realm: string } & Partial<
    Record<"bond" | "unit" | "title" | "attribute", string[]>
  >;

const inHub = (command: string, work: (reader: Reader) => Promise<unknown>): Promise<void> =>
  withHub(command, async ({ hub, caller }) => void (await work(new Reader(hub, caller))), EXISTING);

async function printChange(change: Promise<RuleOutcome>, { dryRun }: Previewed): Promise<void> {
  const { rule, gaining, losing, braked } = await change.catch((error: unknown) => {
    throw error instanceof Refusal && error.field?.[0] === "passBrake"
      ? new Error(error.message.replace("pass the brake", "give --force"))
      : error;
  });
  if (rule && !dryRun) print(rule.id);
  tell(
    `${dryRun ? "Dry run: " : ""}${gaining} gain the service, and ${losing} lose it.${dryRun && braked ? " That needs --force." : ""}`,
  );
}

export function addRule(service: string, options: RuleOptions): Promise<void> {
  return inHub("access", async (reader) => {
    const { realm: realmKey, bond: bondCodes, title: titles, dryRun, force: passBrake } = options;
    const idOf = async (code: string): Promise<string> =>
      (await findUnit(reader, { realmKey, code }))?.id ??
      Promise.reject(new Refusal("NOT_FOUND", `${realmKey} has no unit "${code}". \`org tree\` lists the codes.`));
    const unitIds = options.unit && (await Promise.all(options.unit.map(idOf)));
    const attributes = options.attribute?.map((pair) => ({
      key: pair.split("=")[0] ?? "",
      value: pair.split("=").slice(1).join("="),
    }));
    await printChange(
      saveAccessRule(reader, { realmKey, service, bondCodes, unitIds, titles, attributes, dryRun, passBrake }),
      options,
    );
  });
}

export function removeRule(id: string, options: Previewed): Promise<void> {
  return inHub("access", (reader) =>
    printChange(deleteAccessRule(reader, { id, dryRun: options.dryRun, passBrake: options.force }), options),
  );
}

export function printRules({ realm, json }: Format & { readonly realm?: string }): Promise<void> {
  return inHub("access", async (reader) => {
    const rules = await listRules(reader, { realmKey: realm });
    if (json) printJson(rules);
    else
      aligned(rules.map(({ id, realmKey, service, description }) => [id, realmKey, service, description])).forEach(
        print,
      );
  });
}

export function setException(
  who: string,
  input: { service: string; granted: boolean | null; reason: string; until?: string },
): Promise<void> {
  return inHub("access", async (reader) => {
    const { id: personId } = await getNamedPerson(reader, who);
    const { changed } = await setAccessException(reader, {
      ...input,
      personId,
      until: input.until && getDay(input.until),
    });
    tell(changed ? "Saved." : "Nothing needed to change.");
  });
}

export function claim(who: string, input: { service: string; serviceUid: string; reason?: string }): Promise<void> {
  return inHub("access", async (reader) => {
    const { changed } = await claimSharedAccount(reader, {
      ...input,
      personId: (await getNamedPerson(reader, who)).id,
    });
    tell(changed ? "Saved." : "Nothing needed to change.");
  });
}

export function printWhy(first: string, externalId: string | undefined, { json }: Format): Promise<void> {
  return inHub("access", async (reader) => {
    const all = await accessOf(reader, await getNamedPerson(reader, first, externalId));
    if (json) return printJson(all);
    const rows = all.map(({ service, due, rule, exception: own, accounts }) => {
      const excepted =
        own &&
        `${own.granted ? "granted" : "denied"} by ${own.actor}${own.until ? ` until ${own.until}` : ""}${own.reason ? `: ${own.reason}` : ""}`;
      const why = excepted ?? (rule ? `rule: ${rule.description}` : due ? "everyone in the realm" : "");
      return [
        service,
        due ? "due" : "not due",
        accounts.map(({ serviceUid }) => serviceUid).join(", ") || "no account",
        why,
      ];
    });
    aligned(rows).forEach(print);
  });
}

function printReview({
  name,
  closedAt,
  reportDigest,
  items,
  kept,
  revoked,
  undecided,
  waitingFor,
}: ReviewStatus): void {
  print(
    `${name}: ${closedAt ? `closed, sha256:${reportDigest}` : "open"}. ${items} accounts: ${kept} kept, ${revoked} revoked, ${undecided} undecided.`,
  );
  for (const line of aligned(
    waitingFor.map((one) => [String(one.items), one.personId ?? "the admins", one.name ?? ""]),
  ))
    print(`  ${line}`);
}

export function start(input: Parameters<typeof startReview>[1]): Promise<void> {
  return inHub("review", async (reader) => printReview(await startReview(reader, input)));
}

export function printStatus(name: string | undefined, { json }: Format): Promise<void> {
  return inHub("review", async (reader) => {
    const reviews = await listReviews(reader, { name });
    if (json) printJson(name === undefined ? reviews : reviews[0]);
    else reviews.forEach(printReview);
  });
}

export function printReviewReport(name: string): Promise<void> {
  return inHub("review", (reader) => reportReview(reader, name, printAll));
}

export function close(name: string): Promise<void> {
  return inHub("review", async (reader) => printReview((await closeReview(reader, { name })).review));
}

async function usersAt({ hub: { settings } }: Acting<App>, service: string): Promise<ServiceUser[]> {
  if (service === KEYCLOAK_SERVICE) return [...(await (await openKeycloak(settings)).listUsers()).values()];
  const [target] = await openScimTargets({
    ...settings,
    scimTargets: settings.scimTargets.filter((one) => one.service === service),
  });
  if (target) return target.connect(new AbortController().signal).listUsers();
  throw new Refusal("NOT_FOUND", `${service} is no SCIM target. Give the file of its users.`);
}

export function reconcile(
  service: string,
  file: string | undefined,
  options: ReadFlags & Format & { readonly adopt?: boolean },
): Promise<void> {
  async function work(acting: Acting<App>): Promise<void> {
    const users = await (file === undefined
      ? usersAt(acting, service.toLowerCase())
      : readUserList(file, options, acting.hub.settings));
    const result = await reconcileAccounts(acting, service, users, options.adopt === true);
    if (result.leaver.length + result.unowned.length > 0) process.exitCode = 1;
    if (options.json) return printJson(result);
    const rows = SITUATIONS.slice(1).flatMap((situation) =>
      result[situation].map(({ serviceUid, login, personId, name }) => [
        situation,
        serviceUid,
        login === serviceUid ? "" : (login ?? ""),
        personId ?? "",
        name ?? "",
      ]),
    );
    aligned(rows).forEach(print);
    print(
      `${SITUATIONS.map((situation) => `${result[situation].length} ${situation}`).join(", ")}.${options.adopt ? ` Adopted: ${result.adopted}.` : ""}`,
    );
  }
  return withHub("services", work, EXISTING);
}
