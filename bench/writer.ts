// Writes beside the readers, as in a hub that is in use.
import { setTimeout as sleep } from "node:timers/promises";
import { idOf } from "./population.js";
import { connected } from "./seed.js";

export const WRITES_A_SECOND = 50;

/** An event of the person's, for which the hub drops them from its memory. No lookup's answer changes. */
const WRITE = `insert into identity.service_binding (principal_id, zone, service, service_uid, status)
  values ($1, identity.person_zone($1), 'bench', gen_random_uuid(), 'revoked')`;

/** Runs `work` while random ones of these records are changed. It fails if the writer falls behind. */
export function whileWriting<Result>(
  url: string,
  records: readonly number[],
  work: () => Promise<Result>,
): Promise<Result> {
  return connected(url, async (client) => {
    let [going, written] = [true, 0];
    const start = performance.now();
    const due = (): number => ((performance.now() - start) / 1000) * WRITES_A_SECOND;
    async function write(): Promise<void> {
      for (; going; written++) {
        await client.query({
          name: "write",
          text: WRITE,
          values: [idOf(records[Math.floor(Math.random() * records.length)])],
        });
        await sleep(Math.max(0, ((written + 1 - due()) * 1000) / WRITES_A_SECOND));
      }
    }
    const [result] = await Promise.all([work().finally(() => (going = false)), write()]);
    if (written < 0.9 * due()) throw new Error(`Only ${written} of ${Math.round(due())} writes were made.`);
    return result;
  });
}
