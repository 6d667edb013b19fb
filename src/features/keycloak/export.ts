import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import type { PartialImport, UserDefaults } from "../../core/ports/keycloak.js";
import { type Conflict, type KnownPerson, vetNewcomers } from "../accounts/index.js";
import { newcomerOf, partialImport } from "./new-user.js";
import { KEYCLOAK, type Selection, selectPeople } from "./people.js";

export interface Export {
  readonly document: PartialImport;
  /** The people left out because their username or email is in doubt. */
  readonly conflicts: readonly Conflict[];
  /** How many were left out because an import would give them a second user. */
  readonly boundElsewhere: number;
}

function isBoundElsewhere(person: KnownPerson): boolean {
  return person.accounts.some(({ status, userId }) => status !== "revoked" && userId !== person.id);
}

/** Needs no Keycloak, and writes nothing: the next sync binds the imported users by their ids. */
export const exportUsers = operation(
  "operator",
  async ({ hub }: Acting, selection: Selection, defaults: UserDefaults = {}): Promise<Export> => {
    const people = (await selectPeople(hub.database.sql, selection, [])).filter(
      ({ selected, active }) => selected && active,
    );
    const wanted = people.filter((person) => !isBoundElsewhere(person));
    const { newcomers, conflicts } = vetNewcomers(wanted, KEYCLOAK);
    return {
      document: partialImport(newcomers.map(newcomerOf), defaults),
      conflicts,
      boundElsewhere: people.length - wanted.length,
    };
  },
);
