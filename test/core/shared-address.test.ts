import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { codes, link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const newAddress = () => link("email", `${randomUUID()}@example.jp`);
const separately = (...links) => hub.tryRegister({ links });
const named = (displayName, ...links) => hub.register({ displayName, links });

test.each([newAddress(), link("phone", "+819055500001")])(
  "a second LINE id with the same $provider is a second person, also on a retry",
  async (address) => {
    const [parent, line] = [await hub.register({ links: [link("line"), address] }), link("line")];
    const child = await separately(line, address);
    expect(child.created).toBe(true);
    expect(child.person.links).toContainEqual(expect.objectContaining({ ...address, verified: false }));
    expect(await hub.person(parent.id)).toEqual(parent);
    const { nodes } = await hub.ask(`{ duplicateCandidates(personId: "${parent.id}") { nodes { persons { id } } } }`);
    expect(nodes[0].persons).toContainEqual({ id: child.person.id });

    await hub.mutate("changeStatus", { personId: parent.id, status: "BLOCKED" });
    expect(await separately(line, address)).toMatchObject({
      changed: false,
      person: { id: child.person.id },
      userErrors: [],
    });
    expect(codes(await separately(link("line"), address))).toEqual(["PERSON_NOT_ACTIVE"]);
  },
);

test("the same id, another provider's, or separateSharedAddress: false finds the holder", async () => {
  const [address, line] = [newAddress(), link("line")];
  const { id } = await hub.register({ links: [line, address] });
  const found = [
    await separately(line, address),
    await separately(link("google"), address),
    await hub.tryRegister({ links: [link("line"), address], separateSharedAddress: false }),
  ];
  expect(found.map(({ person }) => person.id)).toEqual([id, id, id]);
});

test("people who were fused are parted by ending the second id and redeeming or registering again", async () => {
  const [address, second] = [newAddress(), link("line")];
  await hub.register({ links: [link("line"), address] });
  const { id } = await hub.register({ links: [second, address], separateSharedAddress: false });
  await hub.mutate("endLink", { personId: id, provider: "line", externalId: second.externalId });
  const { code } = await hub.mutate("issueInvitation", { realmKey: "village-b" }, "code");
  const redeem = () => hub.mutate("redeemInvitation", { code, links: [second, address] }, "created");
  expect([await redeem(), await redeem()]).toEqual([true, false].map((created) => ({ created, userErrors: [] })));
  expect((await hub.byLink("line", second.externalId)).id).not.toBe(id);
});

test("a son who brings the family's address and another provider does not sign in as his mother", async () => {
  const [address, google] = [newAddress(), link("google")];
  const mother = await named("佐藤 花子", link("line"), address);
  const son = await named("佐藤 一郎", google, address);
  expect(son.id).not.toBe(mother.id);
  expect((await hub.resolve("google", google.externalId, "id")).id).toBe(son.id);
  expect((await hub.resolve("email", address.externalId, "id")).id).toBe(mother.id);
  expect((await named("加藤 花子", link("google"), address)).id).toBe(mother.id);
});

test("someone who brings only the shared address and their name is found again", async () => {
  const address = newAddress();
  const mother = await named("Hanako Sato", address);
  const son = await named("Ichiro Sato", address);
  expect(son.id).not.toBe(mother.id);
  expect((await named("Ichiro Sato", address)).id).toBe(son.id);
  expect((await named("Hana", address)).id).toBe(mother.id);
});

test("a former name counts", async () => {
  const address = newAddress();
  const { id } = await named("Robert Hale", address);
  await hub.mutate("updateProfile", { personId: id, displayName: "Roberta Hale" });
  expect((await named("Robert Hale", address)).id).toBe(id);
});
