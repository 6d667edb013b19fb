// The feed's readers, and the check of what they saw.
import { setTimeout as sleep } from "node:timers/promises";
import { liveServers, request } from "./request.js";

const PAGE = `query ($after: String) {
  lineageFeed(first: 50, after: $after) { nodes { id } pageInfo { endCursor hasNextPage } }
}`;

export class FeedReader {
  seen = [];
  #after = null;

  constructor(cluster, clearance) {
    Object.assign(this, { cluster, clearance, pick: cluster.trial.picker(`${clearance} feed`) });
  }

  /** Reads a page from either server. True if it was the last. */
  async poll() {
    const server = this.pick(liveServers(this.cluster));
    const { answer } = await request(this.cluster, server, PAGE, { after: this.#after }, this.clearance);
    if (!answer) return false;
    this.seen.push(...answer.nodes.map((event) => event.id));
    this.#after = answer.pageInfo.endCursor;
    return !answer.pageInfo.hasNextPage;
  }

  async follow(going) {
    while (going()) if (await this.poll()) await sleep(20);
  }

  /** Compares what it saw with the events in the database. */
  check(events) {
    const fail = (what, example) => this.cluster.trial.fail(`The ${this.clearance} feed reader ${what}`, example);
    const visible = events.filter((event) => this.clearance === "internal" || event.zone === "external");
    const unseen = new Map(visible.map((event) => [event.id, event]));
    const latest = new Map();
    for (const id of this.seen) {
      const event = unseen.get(id);
      if (!unseen.delete(id)) {
        fail("saw an event twice, or one that is lost or not for its eyes", id);
        continue;
      }
      if (event.seq <= latest.get(event.recordId)) fail("saw a record's events out of order", event.recordId);
      latest.set(event.recordId, event.seq);
    }
    for (const id of unseen.keys()) fail("missed an event", id);
  }
}
