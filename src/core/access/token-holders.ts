import { LRUCache } from "lru-cache";
import { rowsByKey, type Statement } from "../../db/sql.js";
import { batched, type Lookup } from "../../kernel/batching.js";
import type { Hub } from "../hub.js";
import { tokenNamespaces } from "./author.js";
import type { Caller } from "./caller.js";

interface Holder {
  readonly personId?: string;
  readonly isActive: boolean;
}

/** A token that is nobody's, such as a service account's, keeps its scopes. */
const NOBODY: Holder = { isActive: true };

const HOLDERS: Statement = {
  name: "token-holders",
  text: `select token.n::int, person_id as "personId", is_active as "isActive"
    from unnest($1::text[], $2::text[]) with ordinality token (subject, clearance, n), identity.token_holder(subject, clearance, $3, $4)`,
};

/** Finds the people behind tokens, and remembers each for `ttl` milliseconds. */
export class TokenHolders {
  private readonly recent: LRUCache<string, Holder>;
  private readonly find: Lookup<Caller, Holder>;

  constructor(hub: Hub, ttl: number) {
    this.recent = new LRUCache({ max: 10_000, ttl });
    this.find = batched(async (tokens) => {
      const values = [tokens.map(({ subject }) => subject), tokens.map(({ clearance }) => clearance)];
      const rows = await hub.database.sql.query<Holder & { n: number }>(HOLDERS, [...values, ...tokenNamespaces(hub)]);
      return rowsByKey(tokens.length, rows).map(([holder]) => holder ?? NOBODY);
    });
  }

  /** The token with its person, and with no scope unless that person is active. */
  async limit(token: Caller): Promise<Caller> {
    if (token.scopes.length === 0) return token;
    const key = `${token.clearance} ${token.subject}`;
    let holder = this.recent.get(key);
    if (!holder) {
      const start = performance.now();
      holder = await this.find(token);
      this.recent.set(key, holder, { start });
    }
    return { ...token, personId: holder.personId, scopes: holder.isActive ? token.scopes : [] };
  }
}
