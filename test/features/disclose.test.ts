import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { announceChanges } from "../../src/features/directory/changes.js";
import { enrol } from "../../src/features/directory/enrol.js";
import { importFile } from "../../src/features/import/import.js";
import { client, link } from "../support/client.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";
import { scimSource, work } from "../support/scim.js";

const issuer = await startIssuer();
const hub = useHub({ samples: true, toml: issuer.toml });
afterAll(() => issuer.close());
const disclose = async (...args) => JSON.parse((await hub.cli("disclose", ...args)).stdout);

/** For each table that holds something on a person: its section, and the columns that must be found there. */
const DISCLOSED = {
  identity_hub: ["records", "principal_id, display_name, name_reading, origin_issuer, origin_ref, bond_code"],
  identity_external_link: ["links", "link_id, provider, external_id"],
  service_binding: ["services", "binding_id, service, service_uid"],
  lineage_event: ["events", "event_id, event_type"],
  lineage_reason: ["events", "reason"],
  distinct_pair: ["distinctMarks", "first_id, second_id", "first_id = any ($1) or second_id = any ($1)"],
  invitation_use: ["invitationsUsed", "invitation_id"],
  enrolled_link: [
    ...["enrolledLinks", "link_id"],
    "link_id in (select link_id from identity.identity_external_link where principal_id = any ($1))",
  ],
  statement: ["statements", "source, says ->> 'name', says ->> 'email' as email"],
  decision: ["decisions", "field, value"],
  attribute: ["attributes", "key, value"],
  access_exception: ["accessExceptions", "service, reason"],
  shared_account: ["sharedAccounts", "service_uid"],
  found_account: ["reconciledAccounts", "service_uid, situation"],
  access_review_item: ["reviewItems", "person_name, service_uid, why"],
  org_manager: ["managers", "from_day::text"],
  idempotency_key: ["idempotencyKeys", "digest, input_digest"],
  belonging: ["belongings", "item_id, realm_key"],
  person_name: ["names", "display_name, name_reading"],
  realm_name: ["realmNames", "realm_key, display_name"],
  audit_entry: ["auditEntries", "entry_id", "type <> 'disclosure' and payload -> 'personIds' ?| $1"],
  org_post: ["posts", "post_id, title"],
  scheduled_change: ["scheduledChanges", "change_id, reason"],
  directory_grant: ["directoryGrants", "link_id, roles, projects"],
  provision_task: ["provisioning", "service, problem"],
  scim_user: ["scimUsers", "id, external_id, email"],
  scim_member: ["scimUsers", "group_id"],
  token_actor: [
    ...["tokenSubjects", "subject"],
    "subject in (select service_uid from identity.service_binding where principal_id = any ($1))",
  ],
};
/** Indexes of the rows above. */
const DERIVED = [
  "principal",
  "claim",
  "feed",
  "feed_queue",
  "link_to_respell",
  "upgrade_step",
  "head_count",
  "recent_change",
  "realm_feed",
  "service_change",
  "access_by_hand",
  "access_state",
  "access_todo",
  "sent_profile",
  ...["count", "key", "pair", "person", "queue", "todo"].map((name) => `duplicate_${name}`),
];
const IMPERSONAL = [
  "municipality",
  "realm",
  "bond_kind",
  "reserved_provider",
  "api_key",
  "invitation",
  "source",
  "source_run",
  "erased_row",
  "org_unit",
  "org_unit_version",
  "org_news",
  "scim_group",
  "lease",
  "provision_target",
  "webhook_cursor",
  "access_rule",
  "access_cursor",
  "access_review",
  "reconciliation",
];

test("no table is left out of account", async () => {
  const tables = await hub.owner.sql.query(
    `select relname as name from pg_class where relnamespace::regnamespace::text like 'identity%'
       and relkind in ('r', 'p') and not relispartition and relname not like '%migration%'`,
  );
  expect(tables.map(({ name }) => name).sort()).toEqual([...Object.keys(DISCLOSED), ...DERIVED, ...IMPERSONAL].sort());
});

test("gives what each table holds on any of the person's records, and names nobody else", async () => {
  const place = { realmKey: "village-c", bondCode: "internal" };
  await enrol(hub.acting("enrol"), { ...place, dryRun: false });
  const file = join(hub.home, "staff.csv");
  writeFileSync(
    file,
    "id,name,reading,email,login,boss\n7,Ruby Lin,りん るびー,ruby@example.com,rlin,8\n8,Goro Tsukuda,,,,",
  );
  await importFile(hub.acting("import"), file, {
    source: "hr",
    realm: place.realmKey,
    bond: place.bondCode,
    map: ["manager=boss"],
  });
  const { id } = await hub.byLink("hr", "7");

  const links = [link("line", "U-visit"), link("phone", "090-7777-1234", false), link("slack", "U-ended")];
  const origin = { realmKey: "village-a", issuer: "counter", ref: "fair-2026" };
  const visitor = await hub.register({ origin, displayName: "林\u2028\u009b", links, idempotencyKey: "once" });
  const { code } = await hub.mutate("issueInvitation", { realmKey: "village-b", bondCode: "verified" }, "code");
  await hub.mutate("redeemInvitation", { code, links: [links[0]] });
  await hub.mutate("endLink", { personId: visitor.id, provider: "slack", externalId: "U-ended", reason: "Left Slack" });
  await hub.mutate("bindService", { personId: visitor.id, service: "crm", serviceUid: "c-9", status: "REVOKED" });
  await hub.merge(visitor.id, id);
  await hub.mutate("bindService", { personId: id, service: "keycloak", serviceUid: "kc-ruby" });

  const as = async (sub) => client(hub.url, await issuer.token({ sub, scope: "identity:write identity:merge" }));
  const customer = await (await as("kc-ruby")).register({ displayName: "Goro Tsukuda", reason: "Tsukuda came in" });
  const colleague = await as("kc-tsukuda-jr");
  const twin = await colleague.register({ displayName: "Rubi Linn" });
  const lookalike = await colleague.register({ displayName: "R. Lin" });
  await colleague.mutate("markDistinct", { firstId: twin.id, secondId: customer.id, reason: "Not Tsukuda" });
  await colleague.mutate("markDistinct", { firstId: lookalike.id, secondId: customer.id, reason: "Checked" });
  await hub.merge(twin.id, id);
  await hub.merge(lookalike.id, id);
  const { unit } = await hub.mutate(
    "saveOrgUnit",
    { realmKey: "village-c", code: "sales", name: "Sales" },
    "unit { id }",
  );
  await hub.mutate("assignOrgPost", { personId: id, unitId: unit.id, title: "Buyer" });
  await hub.mutate("schedulePersonChange", {
    personId: id,
    at: "2999-01-01T00:00:00Z",
    status: "INACTIVE",
    reason: "Retires",
  });
  await hub.mutate("setPersonAttribute", { personId: id, key: "desk", value: "4F-12" });
  await hub.mutate("setAccessException", { personId: id, service: "wiki", granted: true, reason: "Writes the manual" });
  await hub.mutate("claimSharedAccount", { personId: id, service: "wiki", serviceUid: "wiki-bot" });
  await hub.mutate(
    "reconcileServiceAccounts",
    { service: "wiki", file: btoa("id,email\nruby.l,ruby@example.com") },
    "changed",
  );
  await hub.mutate("startAccessReview", { name: "Q1" }, "changed");
  const scim = await scimSource(hub, "idp");
  const user = await scim.post("/Users", { userName: "ruby", externalId: "r-1", emails: work("ruby@example.com") });
  await scim.post("/Groups", { displayName: "Buyers", members: [{ value: user.id }] });
  await client(hub.url, await issuer.token({ sub: "kc-reader", scope: "identity:read" })).byLink("hr", "7");
  await announceChanges(hub.acting("sync"));
  // What a server with a SCIM target notes when the target refuses a user.
  await hub.owner.sql.query("insert into identity.provision_target (service) values ('wiki')");
  await hub.owner.sql.query(
    "insert into identity.provision_task (service, principal_id, problem) values ('wiki', $1, 'FAILED')",
    [id],
  );
  const { ids } = await hub.person(id);

  const disclosure = await disclose("line", "U-visit");
  const expectedIn = (section) => JSON.stringify(disclosure[section]);
  for (const [table, [section, columns, where = "principal_id = any ($1)"]] of Object.entries(DISCLOSED)) {
    const own = ids.filter((one) => !one.startsWith("dir:"));
    const rows = await hub.owner.sql.query(`select ${columns} from identity.${table} where ${where}`, [own]);
    const values = rows.flatMap(Object.values).filter((value) => value !== null && value !== "Not Tsukuda");
    expect(values, table).not.toEqual([]);
    for (const value of values) expect(expectedIn(section), table).toContain(JSON.stringify(value));
  }
  expect(disclosure).toMatchObject({
    personId: id,
    directoryRecords: [{ personId: "person_2f9", roles: ["customer-pm"] }],
    actions: [{ personId: customer.id, type: "origin", subject: "kc-ruby" }],
  });
  expect(disclosure.events.filter((event) => event.reasonWithheld)).toMatchObject([{ type: "mark_distinct" }]);
  expect(JSON.stringify(disclosure)).not.toMatch(/tsukuda|goro/i);
});

test("gives the directory's record of someone who is not in the hub", async () => {
  writeFileSync(
    join(hub.wiki, "only.md"),
    "---\nperson_id: only\ndisplay_name: O\nchannel_handles:\n  line: U-only\n---\n",
  );
  expect(await disclose("line", "U-only")).toMatchObject({
    personId: "dir:only",
    records: [],
    directoryRecords: [{ displayName: "O" }],
  });
});

test("points to everyone who has an identifier that resolves to nobody, and discloses none of them", async () => {
  const unverified = await hub.register({ links: [link("email", "who@example.jp", false)] });
  const account = await hub.register();
  await hub.mutate("bindService", { personId: account.id, service: "email", serviceUid: "who@example.jp" });
  const { code, stdout, stderr } = await hub.cli("disclose", "email", "who@example.jp");
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toContain([unverified.id, account.id].sort().join(", "));
});
