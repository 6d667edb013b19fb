// How long it takes to refuse input past each limit. Most of these inputs are as large as a request may be.
import { spawnSync } from "node:child_process";
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BLOCK, idOf, PLAIN, range } from "./population.js";
import { figure } from "./report.js";
import { query } from "./seed.js";

const MB = 2 ** 20;
const times = (count, make) => range(count).map(make);
const links = (count) => times(count, (n) => ({ provider: "line", externalId: `limit-${n}`, verified: true }));
const mutation = (name, type, input) => ({
  query: `mutation ($input: ${type}!) { ${name}(input: $input) { userErrors { code } } }`,
  variables: { input },
});
const register = (input) =>
  mutation("registerPerson", "RegisterPersonInput", { origin: { realmKey: "village-a", issuer: "bench" }, ...input });

/** Gives one person 1,000 links and another 1,000 records. */
async function fillTwo(url, [linked, merged]) {
  await query(
    url,
    `insert into identity.identity_external_link (principal_id, zone, provider, external_id, verified)
     select '${linked}', 'external', 'line', 'held-' || n, true from generate_series(1, 998) n;
     insert into identity.identity_hub (principal_id, zone, origin_municipality_id, origin_realm_key, origin_issuer,
       current_municipality_id, current_realm_key, bond_code)
     select gen_random_uuid(), 'external', 'default', 'village-a', 'crowd', 'default', 'village-a', 'linked'
     from generate_series(1, 999);
     update identity.identity_hub set status = 'merged', merged_into_id = '${merged}' where origin_issuer = 'crowd'`,
  );
}

function requests([linked, merged, other]) {
  return {
    "request size": { query: "{ __typename }".padEnd(20 * MB) },
    depth: { query: `{ person(id: "x") ${"{ canonical ".repeat(70_000)}{ id }${"}".repeat(70_001)}` },
    "cost, by aliases": { query: `{ ${times(30_000, (n) => `a${n}: persons { totalCount }`).join(" ")} }` },
    "cost, by lists": {
      query: "{ persons(first: 500) { nodes { lineage(first: 500) { nodes { person { links { id } } } } } } }",
    },
    first: { query: "{ persons(first: 501) { totalCount } }" },
    representations: {
      query:
        "query ($list: [_Any!]!) { a: _entities(representations: $list) { __typename } b: _entities(representations: $list) { __typename } }",
      variables: { list: times(14_000, () => ({ __typename: "Person", id: other })) },
    },
    identifier: register({ links: [{ ...links(1)[0], externalId: "x".repeat(1_000_000) }] }),
    name: register({ displayName: "x".repeat(1_000_000) }),
    "links at once": register({ links: links(15_000) }),
    "links per person": mutation("addLink", "AddLinkInput", { personId: linked, link: links(1)[0] }),
    "records per person": mutation("mergePersons", "MergePersonsInput", { firstId: merged, secondId: other }),
  };
}

function sparseFile(path, bytes) {
  writeFileSync(path, "");
  truncateSync(path, bytes);
  return path;
}

async function timed(label, ask, refusal) {
  const start = performance.now();
  const answer = await ask();
  if (!refusal.test(answer)) throw new Error(`The limit on ${label} was not refused: ${answer.slice(0, 600)}`);
  return { label, ms: performance.now() - start };
}

export async function limits(stage) {
  const url = await stage.copyOf(BLOCK);
  const ids = times(3, (n) => idOf(3 * (PLAIN + n)));
  await fillTwo(url, ids);
  const { port, key } = await stage.hub(url, { scopes: ["identity:admin"] });
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const overHttp = [];
  for (const [label, request] of Object.entries(requests(ids))) {
    const post = { method: "POST", headers, body: JSON.stringify(request) };
    const ask = async () => (await fetch(`http://127.0.0.1:${port}/graphql`, post)).text();
    overHttp.push(await timed(label, ask, /LIMIT_EXCEEDED/));
  }

  const home = stage.folder();
  const command = (...args) => {
    const env = { DATABASE_URL: url, IDENTITY_HUB_HOME: home };
    return spawnSync(process.execPath, [join(stage.options.hub, "dist/cli/main.js"), ...args], { env }).output.join("");
  };
  const people = join(home, "shared/wiki/identity/people");
  mkdirSync(people, { recursive: true });
  const staff = [sparseFile(join(home, "staff.csv"), 501 * MB), "--source=hr", "--realm=village-c", "--bond=internal"];
  const byCommand = [await timed("import file", () => command("import", ...staff), /500 MB/)];
  sparseFile(join(people, "large.md"), 500 * MB);
  byCommand.push(await timed("wiki file", () => command("directory", "check"), /1 MB/));

  const slowest = (what, results) => {
    const [{ label, ms }] = results.toSorted((a, b) => b.ms - a.ms);
    return { label: `${what} (${label})`, result: `${figure(ms)} ms`, target: "within 1 s", met: ms < 1000 };
  };
  const goals = [
    slowest("Slowest refusal of a request past a limit", overHttp),
    slowest("Slowest refusal of a file, with the command's start", byCommand),
  ];
  return { title: "Limits", rows: [], goals };
}
