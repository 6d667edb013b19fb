// Renames a few people through either server, and reads them through both, which remember them.
import { liveServers, request } from "./request.js";

const REGISTER = `mutation ($id: String!) { registerPerson(input: { origin: { realmKey: "village-a", issuer: "stress" }, displayName: "0",
  links: [{ provider: "fresh", externalId: $id, verified: true }] }) { person { id } } }`;
const RENAME = "mutation ($input: UpdateProfileInput!) { updateProfile(input: $input) { person { version } } }";
const READ = `query ($id: String!) { personByLink(provider: "fresh", externalId: $id) { displayName } }`;
const VERSION = "query ($id: ID!) { person(id: $id) { version } }";

/** A name is a count, and no answer may have a lower one than was acknowledged before it was asked for. */
export async function readFresh(cluster, id, going) {
  const { trial } = cluster;
  const pick = trial.picker(id);
  const send = (...asked) => request(cluster, pick(liveServers(cluster)), ...asked);
  let [personId, acknowledged, reads] = [null, 0, 0];
  while (going() && !personId) personId = (await send(REGISTER, { id })).answer?.person?.id;

  async function write() {
    for (let count = 1; going(); count++) {
      // With the version, a write whose answer was lost cannot land after a later one.
      const ifVersion = (await send(VERSION, { id: personId })).answer?.version;
      const input = { personId, displayName: `${count}`, correction: true, ifVersion };
      if (ifVersion && (await send(RENAME, { input })).answer?.person) acknowledged = count;
      for (let turn = 0; turn < 8 && going(); turn++) await read();
    }
  }
  async function read() {
    const least = acknowledged;
    const { answer, codes } = await send(READ, { id }, pick(["internal", "external"]));
    if (codes.length > 0) return;
    reads++;
    if (!(Number(answer?.displayName) >= least))
      trial.fail("An answer was older than its request", `${answer?.displayName} after ${least}`);
  }
  async function readOn() {
    while (going()) await read();
  }
  await Promise.all([write(), readOn()]);
  if (acknowledged === 0 || reads === 0) trial.fail("Too little happened", "nobody was renamed and read again");
}
