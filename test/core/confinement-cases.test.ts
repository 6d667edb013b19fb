// Cases at the village boundary that random histories seldom reach.
import { randomUUID } from "node:crypto";
import { beforeAll, expect } from "vitest";
import { codes, link } from "../support/client.js";
import { slow } from "../support/home.js";
import { useHub } from "../support/hub.js";
import { clientsOf, documentOf } from "../support/model-driver.js";

const hub = useHub();
const as = {};
beforeAll(async () => void Object.assign(as, await clientsOf(hub)));

async function change(client, operation, input) {
  expect(await client.mutate(operation, input, "changed")).toEqual({ changed: true, userErrors: [] });
}

async function eventsOf(client, id) {
  return (await client.person(id)).lineage.nodes.map((event) => event.type);
}

/** Someone who lives in A, and whom B knows by the same link. */
async function knownToBoth() {
  const line = link("line");
  const { id } = await as.a.register({ links: [line] });
  await as.b.register({ realm: "village-b", links: [line] });
  return { personId: id, line, handle: { provider: line.provider, externalId: line.externalId } };
}

slow("a village's link does not lead to the accounts of another, which vouches for no link any more", async () => {
  const { personId, handle } = await knownToBoth();
  await change(as.b, "bindService", { personId, service: "salesforce", serviceUid: randomUUID() });
  await change(as.b, "endLink", { personId, ...handle });
  const other = link("line");
  await change(as.a, "addLink", { personId, link: other });
  expect(codes(await as.b.tryRegister({ realm: "village-b", links: [other] }))).toEqual(["LINK_TAKEN"]);
});

slow("a refusal does not say that another village's link is an inactive person's", async () => {
  const ofB = link("slack");
  const { id: personId } = await as.b.register({ realm: "village-b", links: [ofB] });
  await change(hub, "changeStatus", { personId, status: "INACTIVE" });
  expect((await as.a.tryRegister({ links: [ofB] })).userErrors).toMatchObject([{ code: "LINK_TAKEN", personIds: [] }]);
});

slow("an unmerge does not shut someone out of another village", async () => {
  const line = link("line");
  const [kept, leaver] = [await as.a.register(), await as.a.register({ links: [line] })];
  await change(as.a, "changeStatus", { personId: leaver.id, status: "INACTIVE" });
  await change(as.a, "mergePersons", { firstId: kept.id, secondId: leaver.id, status: "ACTIVE" });
  await as.b.register({ realm: "village-b", links: [line] });
  await change(as.b, "bindService", { personId: kept.id, service: "salesforce", serviceUid: randomUUID() });
  const { errors } = await as.a.gql(documentOf("unmergePerson"), { input: { personId: leaver.id } });
  expect(errors).toMatchObject([{ extensions: { code: "FORBIDDEN" } }]);
});

slow("the events of a link or an account go to its village, wherever the person lives", async () => {
  const { personId } = await knownToBoth();
  const [account, ofB] = [{ service: "salesforce", serviceUid: randomUUID() }, link("slack")];
  await change(as.b, "bindService", { personId, ...account });
  await change(as.b, "addLink", { personId, link: ofB });
  const before = await eventsOf(as.a, personId);
  await change(as["a and b"], "bindService", { personId, ...account, status: "SUSPENDED" });
  await change(hub, "endLink", { personId, provider: "slack", externalId: ofB.externalId });
  expect(await eventsOf(as.a, personId)).toEqual(before);
  expect((await eventsOf(as.b, personId)).slice(-2)).toEqual(["service_bind", "link_end"]);
});

slow("a key of two villages does not copy one's name for a person to the other", async () => {
  const line = link("line");
  const { id } = await as.b.register({ realm: "village-b", links: [line], displayName: "As B has it" });
  await change(hub, "moveRealm", { personId: id, realmKey: "village-c" });
  const both = await as["a and b, internal"].register({ links: [line], nameReading: "よみ" });
  expect(both.id).toBe(id);
  expect(await as["a, internal"].person(id)).toMatchObject({ displayName: null, nameReading: "よみ" });
});

slow("a village does not keep a name that was borrowed from an internal record", async () => {
  const [kept, named] = [
    await hub.register({ realm: "village-c" }),
    await hub.register({ realm: "village-c", displayName: "Staff" }),
  ];
  await change(hub, "mergePersons", { firstId: kept.id, secondId: named.id, keepId: kept.id });
  for (const realmKey of ["village-a", "village-b"]) {
    await change(hub, "moveRealm", { personId: kept.id, realmKey });
    expect((await as.a.person(kept.id)).displayName).toBeNull();
  }
});

slow("a link that was vouched for while the person was staff can be vouched for again once they are not", async () => {
  const line = link("line");
  const { id } = await as.b.register({ realm: "village-b", links: [line] });
  await change(hub, "moveRealm", { personId: id, realmKey: "village-c" });
  await as["a, internal"].register({ links: [line] });
  await change(hub, "moveRealm", { personId: id, realmKey: "village-b" });
  await as.a.register({ links: [line] });
  expect(await as.a.byLink("line", line.externalId, "id")).toEqual({ id });
});

slow("a vouch takes the place of the village's unverified link", async () => {
  const { personId } = await knownToBoth();
  const ofB = link("slack");
  await change(as.b, "addLink", { personId, link: ofB });
  for (const verified of [false, true]) await change(as.a, "addLink", { personId, link: { ...ofB, verified } });
  expect((await as.a.person(personId)).links.filter((one) => one.provider === "slack")).toMatchObject([
    { verified: true },
  ]);
});
