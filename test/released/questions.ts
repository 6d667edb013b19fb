// What scripts/record-release.ts asks a release, and the upgrade tests ask today's build.
import { once } from "node:events";
import { createServer } from "node:http";

export const IMPORT = ["--source", "hr", "--realm", "village-c", "--bond", "internal"];
export const STAFF = `id,name,email,login,left
0001,森川 葵,aoi@example.jp,aoi,
0002,原田 蓮,ren@example.jp,ren,1
0003,Kim Berger,kim@example.jp,kim,
`;

/** A source with dates and units, saved as strict. Its days to come are too far off to fall due. */
export const PAYROLL = `id,name,email,unit,title,joined,leaves
P1,佐藤 一郎,ichiro@example.jp,本社/営業部,部長,2020-04-01,
P2,鈴木 花子,hanako@example.jp,本社/営業部,,2021-04-01,2099-03-31
P3,Lena Vogel,lena@example.jp,本社/開発部,,2099-04-01,
`;
export const NEXT_PAYROLL = PAYROLL.replace(
  "佐藤 一郎,ichiro@example.jp,本社/営業部",
  "田中 一郎,ichiro@example.jp,本社/企画部",
);
export const EFFECTIVE = ["--effective", "2099-01-01"];

export const WEBHOOK_ENV = { CRM_SECRET: `whsec_${Buffer.alloc(32, 1).toString("base64")}` };
export const webhookToml = (url) =>
  `[[webhooks]]\nname = "crm"\nurl = "${url}"\nsecret_env = "CRM_SECRET"\nkey = "admin"\n`;

/** A webhook's endpoint, which keeps the ids of the events that it gets. */
export async function startReceiver() {
  const ids = [];
  const server = createServer((request, response) => {
    ids.push(request.headers["webhook-id"]);
    request.resume().on("end", () => response.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { ids, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

const PERSON = `id status active canonicalId ids displayName nameReading createdAt erasedAt mergedInto { id } roles emails
  directoryId origins { personId realmKey issuer ref at } realm { key } bond { code at } servicesToGrant servicesToRevoke { id }
  links(includeEnded: true) { id personId provider externalId verified linkedAt endedAt }
  services(includeRevoked: true) { id service serviceUid status boundAt revokedAt }
  asOf(at: "2999-01-01T00:00:00Z") { status realmKey links { id } }
  lineage { nodes { id personId type at actor reason payload } }`;

const EVERYTHING = `query($cursor: String) {
  persons { totalCount edges { cursor node { ${PERSON} } } }
  merged: resolveByChannel(channel: "line", externalId: "U2") { ${PERSON} }
  erased: resolveByChannel(channel: "line", externalId: "U4") { id }
  enrolled: resolveByChannel(channel: "line", externalId: "Uabc") { id roles }
  personByService(service: "hr", serviceUid: "aoi") { id }
  invitations { nodes { id realmKey bondCode uses usable } }
  lineageFeed(after: $cursor) { nodes { id type } pageInfo { endCursor } }
}`;

export async function post(url, key, query, variables = {}) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  return (
    await fetch(`${url}/graphql`, { method: "POST", headers, body: JSON.stringify({ query, variables }) })
  ).json();
}

export async function askEverything(url, keys, cursor) {
  const headers = { authorization: `Bearer ${keys.admin}` };
  return {
    internal: await post(url, keys.admin, EVERYTHING, { cursor }),
    external: await post(url, keys.shop, EVERYTHING),
    revoked: await post(url, keys.revoked, "{ realms { key } }"),
    resolve: await (await fetch(`${url}/hub/resolve?provider=line&external_id=U1`, { headers })).json(),
  };
}

const VILLAGE = `{
  persons { nodes { id displayName status knownTo { key } realm { key } links { provider externalId verified } services { service serviceUid }
    scheduledChanges { id } } }
  guest: resolveByChannel(channel: "line", externalId: "U-guest") { id }
  duplicateCandidates { nodes { persons { id } } }
}`;

const POST = "id unit { code } title primary head from to";
const ORGANISATION = `query($recordedAt: DateTime) {
  persons { nodes { id formerNames before: posts(on: "2098-01-01") { ${POST} } after: posts(on: "2100-01-01") { ${POST} }
    manager(on: "2098-01-01") { id } } }
  orgUnits(on: "2100-01-01") { id code realmKey from to before: name(on: "2098-01-01") after: name(on: "2100-01-01")
    parent(on: "2100-01-01") { id } head(on: "2098-01-01") { id } }
  scheduledPersonChanges { nodes { id person { id } at status realmKey bondCode source failure { code } } }
  importSources { name realmKey bondCode }
  importRuns { nodes { id source at actor fileDigest created updated unchanged missing } }
  identityKeys { name scopes clearance realmKeys services source logsReads createdAt expiresAt revokedAt }
  identityAuditLog(to: $recordedAt, first: 200) { nodes { id type at actor actingUser payload } }
}`;

/** What releases have stored since format 2. */
export async function askSinceFormat2(url, keys, recordedAt) {
  async function scim(path) {
    const response = await fetch(`${url}/scim/v2/${path}`, { headers: { authorization: `Bearer ${keys.entra}` } });
    return JSON.parse((await response.text()).replaceAll(url, ""));
  }
  return {
    villageA: await post(url, keys.villageA, VILLAGE),
    villageB: await post(url, keys.villageB, VILLAGE),
    organisation: await post(url, keys.admin, ORGANISATION, { recordedAt }),
    users: await scim("Users"),
    groups: await scim("Groups"),
  };
}

/** Each command's arguments and flags, read from its help. */
export function surfaceOf(helpOf, command = []) {
  const [options, commands = ""] = helpOf(command).split("\nCommands:\n");
  const [usage] = options.split("\n");
  const surface = {
    [command.join(" ")]: {
      arguments: usage.match(/[<[](?!options|command)[^\]>]+[\]>]/g) ?? [],
      flags: [...options.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)( [<[])?/gm)].map(
        ([, flag, value]) => flag + (value ? " VALUE" : ""),
      ),
    },
  };
  for (const [, name] of commands.matchAll(/^ {2}(?!help)([a-z]+)/gm)) {
    Object.assign(surface, surfaceOf(helpOf, [...command, name]));
  }
  return surface;
}
