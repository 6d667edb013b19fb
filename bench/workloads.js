// What is asked, and the right answers. Each workload is a function that gives the next request.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerFor, BLOCK, idOf, linksOf, membersOf, PLAIN, range } from "./population.js";

const FIELDS = "id displayName bond { code } origin { realmKey } links { provider externalId }";
const RESOLVE = `query ($channel: String!, $externalId: String!) { resolveByChannel(channel: $channel, externalId: $externalId) { ${FIELDS} } }`;
const REGISTER = `mutation ($input: RegisterPersonInput!) { registerPerson(input: $input) { created person { displayName links { provider externalId } } userErrors { code } } }`;
const MERGE = `mutation ($input: MergePersonsInput!) { mergePersons(input: $input) { changed canonical { id } merged { id status } userErrors { code } } }`;

const below = (limit) => Math.floor(Math.random() * limit);
const pick = (items) => items[below(items.length)];
const exchange = (query, variables, data) => ({
  body: JSON.stringify({ query, variables }),
  expected: JSON.stringify({ data }),
});

function resolving(n, { provider, externalId }) {
  return exchange(RESOLVE, { channel: provider, externalId }, { resolveByChannel: answerFor(membersOf(n)[0]) });
}

/** A random link of a random record. */
export const anyone = (persons) => () => {
  for (;;) {
    const n = below(persons);
    const link = pick(linksOf(n));
    if (link) return resolving(n, link);
  }
};

const IN_USE = 20_000;

/** The records that a day's requests are about, spread over the whole hub. */
export const inUse = (persons) => range(Math.min(IN_USE, persons)).map((n) => (n * 7_919) % persons);

/** Each link of those once, so that the warm-up meets them all, and then random ones. */
export function someoneOf(records) {
  const exchanges = records.flatMap((n) =>
    linksOf(n)
      .slice(-2)
      .map((link) => resolving(n, link)),
  );
  let asked = 0;
  return () => exchanges[asked++] ?? pick(exchanges);
}

/** The record at this place in a random block, by its LINE id. */
export function atOffset(persons, offset) {
  const numbers = range(persons / BLOCK).map((block) => block * BLOCK + offset);
  const exchanges = numbers.map((n) => resolving(n, linksOf(n).at(-1)));
  return () => pick(exchanges);
}

/** `among` is the size of the hub, or a list of records. Made beforehand, because so long an answer would take much of the processors. */
export function entities(among, count, moreFields = "", moreFor = (_n) => ({})) {
  const query = `query ($representations: [_Any!]!) { _entities(representations: $representations) { ... on Person { ${FIELDS} ${moreFields} } } }`;
  // Enough that a hub cannot remember everyone who is asked for.
  const exchanges = range(among.length ? 100 : 500).map(() => {
    const answers = range(count)
      .map(() => (among.length ? pick(among) : below(among)))
      .map((n) => ({ ...answerFor(n), ...moreFor(n) }));
    const representations = answers.map(({ id }) => ({ __typename: "Person", id }));
    return exchange(query, { representations }, { _entities: answers });
  });
  return () => pick(exchanges);
}

/** For the gateway, whose other subgraph has an order for each id that it is given. */
export function orders(persons, count) {
  const query = `query ($ids: [ID!]!) { orders(customerIds: $ids) { customer { ${FIELDS} } } }`;
  const exchanges = range(100).map(() => {
    const answers = range(count).map(() => answerFor(below(persons)));
    return exchange(query, { ids: answers.map(({ id }) => id) }, { orders: answers.map((customer) => ({ customer })) });
  });
  return () => pick(exchanges);
}

/** Writes a wiki into this home, and asks for its people. */
export function wikiPeople(home, files) {
  const folder = join(home, "shared/wiki/identity/people");
  const discordId = (n) => String(900_000_000 + n);
  mkdirSync(folder, { recursive: true });
  for (const n of range(files)) {
    const fields = `person_id: p${n}\ndisplay_name: Person ${n}\nroles: [member]\nproject_ids: [project-${n % 50}]\nemails: [p${n}@example.com]`;
    writeFileSync(join(folder, `p${n}.md`), `---\n${fields}\nchannel_handles:\n  discord: ${discordId(n)}\n---\n`);
  }
  return () => {
    const n = below(files);
    const person = { id: `dir:p${n}`, displayName: `Person ${n}`, bond: null, origin: null, links: [] };
    return exchange(RESOLVE, { channel: "discord", externalId: discordId(n) }, { resolveByChannel: person });
  };
}

/** Newcomers with a name and two verified links. */
export function registrations(persons) {
  let count = 0;
  return () => {
    const displayName = `Newcomer ${++count}`;
    const links = linksOf((persons + count) * BLOCK - 1);
    const origin = { realmKey: "village-a", issuer: "bench" };
    const input = { origin, displayName, links: links.map((link) => ({ ...link, verified: true })) };
    const registerPerson = { created: true, person: { displayName, links }, userErrors: [] };
    return exchange(REGISTER, { input }, { registerPerson });
  };
}

/** Pairs of unmerged persons of one realm, each pair once. Realms repeat every three records. */
export function merges(persons) {
  const firsts = range(persons)
    .filter((n) => n % BLOCK >= PLAIN && n % BLOCK < BLOCK - 3 && n % 6 < 3)
    .values();
  return () => {
    const { value: n, done } = firsts.next();
    if (done) throw new Error("Nobody is left to merge. Use more persons or shorter rounds.");
    const [firstId, secondId] = [idOf(n), idOf(n + 3)];
    const merged = { id: secondId, status: "MERGED" };
    const mergePersons = { changed: true, canonical: { id: firstId }, merged, userErrors: [] };
    return exchange(MERGE, { input: { firstId, secondId, keepId: firstId } }, { mergePersons });
  };
}
