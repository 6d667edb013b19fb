// Readers of a server that remembers race one writer. A second server, which remembers nothing, says what the database had.
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import pg from "pg";
import { importFile } from "../../src/features/import/import.js";
import { client, link } from "./client.js";

/** Each is read in one statement, so it is wholly of one moment. */
const AT_ONCE = [
  "id canonicalId status displayName realm { key } links { externalId verified }",
  "id mergedAt erasedAt displayName bond { at }",
];
const THE_REST =
  "id ids services { service status } links(includeEnded: true) { endedAt } posts { title head unit { name parent { name } head { id } } } manager { id displayName }";
const REALMS = ["village-a", "village-b", "village-c"];
const PEOPLE = 8;

/** Gives the answers that were stale. `faults` are further steps, and `primaryOnly` asks only what a replica never answers. */
export async function raceMemory(hub, plain, { seed = 1, steps = 40, faults = [], primaryOnly = false } = {}) {
  const numbers = fc.sample(fc.noBias(fc.nat(9_999)), { seed, numRuns: 20 * steps });
  const pick = (all) => all[numbers.pop() % all.length];
  const places = [...Array(PEOPLE).keys()];
  const list = (name) => [
    "id,name,email,unit,manager",
    ...places
      .slice(0, 3)
      .map((n) => `${n + 1},Staff ${n} ${name},p${n}@x.example,${pick(["HQ/Sales", "HQ/Dev"])},${n && pick(["", 1])}`),
  ];
  const load = (name) =>
    importFile(plain.acting("import"), Buffer.from(list(name).join("\n")), {
      source: "hr",
      realm: "village-c",
      bond: "verified",
      map: ["manager=manager"],
      unitPaths: true,
      force: true,
    });
  await load("A");
  for (const n of places.slice(3))
    await hub.register({ displayName: `P${n}`, realm: REALMS[n % 2], links: [link("email", `p${n}@x.example`)] });
  const ids = await Promise.all(places.map(async (n) => (await plain.byLink("email", `p${n}@x.example`, "id")).id));
  const units = await plain.ask("{ orgUnits { id code } }");
  const sights = [
    ["internal"],
    ["external"],
    ["external", { realmKeys: ["village-a"] }],
    ["internal", { realmKeys: ["village-b", "village-c"] }],
  ];
  const keys = await Promise.all(sights.map((sight) => hub.key(["identity:write"], ...sight)));

  const queryOf = (fields) =>
    `{ ${places.map(
      (n) => `l${n}: personByLink(provider: "email", externalId: "p${n}@x.example") { ${fields} }
    s${n}: personByService(service: "forum", serviceUid: "u${n}") { id displayName } ${primaryOnly ? "" : `i${n}: personsByIds(ids: ["${ids[n]}"]) { ${fields} }`}`,
    )} }`;
  const questions = keys.flatMap((key) =>
    [...AT_ONCE, THE_REST].map((fields) => ({ key, query: queryOf(fields), races: fields !== THE_REST })),
  );
  const ask = (server, { key, query }) => client(server.url, key).gql(query);
  const truthNow = () => Promise.all(questions.map(async (one) => (await ask(plain, one)).data));

  let late = null;
  const psql = (text, values) => plain.owner.sql.query(text, values).catch(() => {});
  const someone = () => pick(ids.slice(0, -1));
  const anyServer = () => pick([hub, plain]);
  const change = (name, input, api = anyServer()) =>
    api.gql(`mutation($input: ${name[0].toUpperCase()}${name.slice(1)}Input!) { ${name}(input: $input) { changed } }`, {
      input,
    });
  const address = () => link("email", `p${pick(places.slice(0, -1))}@x.example`);
  const kinds = [
    (n) => change("updateProfile", { personId: someone(), displayName: `Name ${n}` }),
    () => change("changeStatus", { personId: someone(), status: pick(["ACTIVE", "INACTIVE"]) }),
    () => change("moveRealm", { personId: someone(), realmKey: pick(REALMS) }),
    () => change("mergePersons", { firstId: someone(), secondId: someone(), status: "ACTIVE" }),
    () => change("unmergePerson", { personId: someone() }),
    () => change("addLink", { personId: someone(), link: address() }, client(hub.url, pick(keys))),
    () =>
      change("bindService", {
        personId: someone(),
        service: "forum",
        serviceUid: `u${pick(places)}`,
        status: pick(["ACTIVE", "ACTIVE", "REVOKED"]),
      }),
    () =>
      change("assignOrgPost", { personId: pick(ids.slice(0, 3)), unitId: pick(units).id, head: pick([true, false]) }),
    (n) => change("saveOrgUnit", { realmKey: "village-c", code: pick(units).code, name: `Unit ${n}` }),
    (n) => (n > steps / 2 ? change("erasePerson", { personId: someone(), force: true }) : null),
    (n) => load(`Run ${n}`).catch(() => {}),
    () =>
      psql("update identity.identity_external_link set ended_at = now() where external_id = $1 and ended_at is null", [
        address().externalId,
      ]),
    (n) =>
      psql("update identity.org_post set title = $1 where principal_id = $2", [`Title ${n}`, pick(ids.slice(0, 3))]),
    // A transaction that begins in one step, and commits several steps later.
    async (n) => {
      if (late)
        return late
          .query("commit")
          .catch(() => {})
          .then(() => late.end())
          .then(() => (late = null));
      late = new pg.Client(hub.ownerEnv.DATABASE_URL).on("error", () => {});
      await late.connect();
      await late.query(
        `begin; update identity.identity_hub set display_name = 'Late ${n}' where principal_id = '${ids.at(-1)}'`,
      );
    },
    ...faults,
  ];

  const stale = [];
  let before = await truthNow();
  for (let n = 0; n < steps; n++) {
    const racing = [];
    let isWriting = true;
    async function read(at) {
      while (isWriting) {
        const { data, errors } = await ask(hub, questions[at]);
        // An answer may fail during a fault, in part too.
        if (!(errors && faults.length > 0)) racing.push([at, data]);
      }
    }
    const readers = [0, 1, 2].map(() => read(pick([...questions.keys()].filter((at) => questions[at].races))));
    // Every kind comes at least once.
    await (kinds[n] ?? pick(kinds))(n);
    isWriting = false;
    const [after, ...answers] = await Promise.all([truthNow(), ...questions.map((one) => ask(hub, one))]);
    await Promise.all(readers);
    for (const [at, { data }] of answers.entries())
      if (!data || !isDeepStrictEqual(data, after[at])) stale.push({ step: n, data, right: after[at] });
    for (const [at, data] of racing) {
      for (const [name, value] of Object.entries(data ?? {})) {
        if (![before, after].some((truth) => isDeepStrictEqual(value, truth[at][name])))
          stale.push({ step: n, name, value });
      }
    }
    before = after;
  }
  await late?.end();
  return stale;
}
