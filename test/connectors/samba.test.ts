import { parse, stringify } from "smol-toml";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import ldapProvider from "../../src/connectors/ldap/ldap-provider.js";
import { link } from "../support/client.js";
import { codeUnder } from "../support/docs.js";
import { startHub } from "../support/hub.js";
import { ADMIN, DOMAIN, hasSamba, PASSWORD, startSamba } from "../support/samba.js";

const [PEOPLE, PROJECTS] = ["People", "Projects"].map((name) => `OU=${name},${DOMAIN}`);
const ticks = (days) => String(BigInt(Date.now() + days * 86_400_000 - Date.UTC(1601, 0)) * 10_000n);
const USERS = {
  staff: {
    proxyAddresses: [
      "SMTP:staff@example.test",
      "smtp:alias@example.test",
      "SIP:call@example.test",
      "X500:/o=Old/cn=staff",
    ],
  },
  expired: { accountExpires: ticks(-1) },
  contractor: { accountExpires: ticks(1) },
  never: { accountExpires: "0" },
  disabled: { userAccountControl: "546" },
};

describe.skipIf(!hasSamba)("against Samba as Active Directory", () => {
  const [samba, options] = [{}, {}];
  const open = (more = {}) =>
    ldapProvider({ options: { ...options, ...more }, env: { LDAP_PASSWORD: PASSWORD }, phoneRegion: "JP" });
  const byMail = (names, provider = open()) =>
    provider.resolveByChannel(names.map((name) => ({ channel: "email", externalId: `${name}@example.test` })));

  beforeAll(async () => {
    Object.assign(samba, await startSamba());
    const { admin, set, url } = samba;
    const recipe = parse(codeUnder("docs/directory.md", "Active Directory")[0]);
    Object.assign(options, recipe, {
      url,
      bind_dn: ADMIN,
      base_dn: PEOPLE,
      attributes: { ...recipe.attributes, projects: { groups: PROJECTS } },
    });
    for (const dn of [PEOPLE, PROJECTS]) await admin.add(dn, { objectClass: "organizationalUnit" });
    for (const [name, more] of Object.entries(USERS))
      await admin.add(`CN=${name},${PEOPLE}`, {
        objectClass: "user",
        sAMAccountName: name,
        mail: `${name}@example.test`,
        userAccountControl: "544",
        ...more,
      });
    for (const name of ["apollo", "gemini"])
      await admin.add(`CN=${name},${PROJECTS}`, { objectClass: "group", member: [`CN=staff,${PEOPLE}`] });
    const { searchEntries } = await admin.search(`CN=gemini,${PROJECTS}`, {
      scope: "base",
      attributes: ["primaryGroupToken"],
    });
    await set(`CN=staff,${PEOPLE}`, "primaryGroupID", String(searchEntries[0].primaryGroupToken));
  });
  afterAll(() => samba.close?.());

  it("takes an account that has expired or is disabled for a leaver's, with or without left_filter", async () => {
    for (const provider of [open(), open({ left_filter: undefined })])
      expect((await byMail(Object.keys(USERS), provider)).map(({ active }) => active)).toEqual([
        true,
        false,
        true,
        true,
        false,
      ]);
  });

  it("resolves an alias, passes over the other kinds of proxy address, and passes the check", async () => {
    expect((await byMail(["alias", "call"])).map((record) => record?.displayName)).toEqual(["staff", undefined]);
    expect(await open().check()).toEqual([]);
  });

  it("counts the primary group, and finds a user again by its objectGUID", async () => {
    const [staff] = await byMail(["staff"]);
    expect(staff.projectIds.toSorted()).toEqual(["apollo", "gemini"]);
    expect(await open().projectMembers(["gemini", "none"])).toMatchObject([[{ personId: staff.personId }], []]);
    expect(await open().findById([staff.personId])).toMatchObject([{ displayName: "staff" }]);
  });

  it("deactivates someone in the hub at the sync after their account has expired", async () => {
    const toml = stringify({ directory: { module: "identity-hub/ldap", refresh_seconds: 0, options } });
    const hub = await startHub({ toml, env: { LDAP_PASSWORD: PASSWORD } });
    onTestFinished(() => hub.close());
    expect((await hub.cli("directory", "sync")).code).toBe(0);
    const [{ personId }] = await byMail(["contractor"]);
    const { id } = await hub.register({ realm: "village-c", links: [link("directory", personId)] });
    await samba.set(`CN=contractor,${PEOPLE}`, "accountExpires", ticks(-0.01));
    await hub.cli("directory", "sync");
    expect(await hub.person(id, "status")).toEqual({ status: "INACTIVE" });
  });
});
