// The writers. Each write has a reason of its own, by which its events are found afterwards.
import { HOLDER, liveServers, request } from "./request.js";

const CLIENTS = 32;
const PEOPLE = 24;
const CONTESTED = Array.from({ length: 32 }, (_, index) => `contested-${index}`);
/** Two are external and one is internal. */
const REALMS = ["village-a", "village-b", "village-c"];

const link = (externalId) => ({ provider: "stress", externalId, verified: true });

/** `input` may give null where there is nothing to do yet. `refusals` are those that a race may rightly bring. */
export const WRITES = {
  registerPerson: {
    weight: 2,
    refusals: ["AMBIGUOUS_MATCH"],
    fields: "created person { id }",
    input: ({ pick, reason }) => ({
      origin: { realmKey: pick(REALMS), issuer: "stress" },
      links: [link(pick(CONTESTED)), link(pick([pick(CONTESTED), reason]))],
    }),
  },
  addLink: {
    weight: 2,
    refusals: ["LINK_TAKEN"],
    input: ({ pick, people }) => ({ personId: pick(people), link: link(pick(CONTESTED)) }),
  },
  endLink: {
    weight: 3,
    // An unmerge may take the link away from the holder that was looked up.
    refusals: ["NOT_FOUND"],
    async input({ pick, holderOf }) {
      const externalId = pick(CONTESTED);
      const holder = await holderOf(externalId);
      return holder && { personId: holder.id, provider: "stress", externalId };
    },
  },
  mergePersons: {
    weight: 2,
    refusals: [],
    input({ pick, people }) {
      const firstId = pick(people);
      return { firstId, secondId: pick(people.filter((id) => id !== firstId)) };
    },
  },
  unmergePerson: { weight: 4, refusals: [], input: ({ pick, people }) => ({ personId: pick(people) }) },
  moveRealm: {
    weight: 2,
    refusals: [],
    input: ({ pick, people }) => ({ personId: pick(people), realmKey: pick(REALMS) }),
  },
};

const MIX = Object.entries(WRITES).flatMap(([name, { weight }]) => Array(weight).fill(name));

/** The outcome is `changed`, `unchanged`, `refused`, or `unknown` where no answer said. */
async function write(cluster, server, name, input) {
  const { fields = "", refusals } = WRITES[name];
  const type = `${name[0].toUpperCase()}${name.slice(1)}Input`;
  const query = `mutation ($input: ${type}!) { ${name}(input: $input) { changed userErrors { code message } ${fields} } }`;
  const { answer } = await request(cluster, server, query, { input });
  const refusal = answer?.userErrors[0];
  if (refusal && !refusals.includes(refusal.code)) {
    cluster.trial.fail(`A write was wrongly refused: ${refusal.code}`, `${name}: ${refusal.message}`);
  }
  const outcome = !answer ? "unknown" : refusal ? "refused" : answer.changed ? "changed" : "unchanged";
  if (outcome === "changed") server.acknowledged++;
  cluster.trial.writes.push({ name, input, outcome, created: answer?.created });
  return answer;
}

/** Writes for as long as `going()`, to the people who were most recently registered. */
export function runClients(cluster, going) {
  let people = [];
  async function client(number) {
    const pick = cluster.trial.picker(`client ${number}`);
    for (let turn = 0; going(); turn++) {
      const [server, drawn, reason] = [pick(liveServers(cluster)), pick(MIX), `write-${number}-${turn}`];
      const name = people.length < 2 ? "registerPerson" : drawn;
      const holderOf = async (id) => (await request(cluster, server, HOLDER, { id })).answer;
      const input = await WRITES[name].input({ pick, people, reason, holderOf });
      if (!input || server.url === null) continue;
      const person = (await write(cluster, server, name, { ...input, reason }))?.person;
      if (person && !people.includes(person.id)) people = [...people, person.id].slice(-PEOPLE);
    }
  }
  return Promise.all(Array.from({ length: CLIENTS }, (_, number) => client(number)));
}
