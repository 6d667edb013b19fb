import { operation } from "../../core/access/gate.js";
import { getIdempotency, registerOnce } from "../../core/commands/idempotency.js";
import { checkProviders, getNewLinks, type LinkInput } from "../../core/commands/links.js";
import { asNewcomer, holdersOf, matchPerson, type Newcomer } from "../../core/commands/matching.js";
import type { Registered } from "../../core/commands/outcome.js";
import { getNames } from "../../core/commands/profile.js";
import { createPerson, updateKnownPerson } from "../../core/commands/register.js";
import type { Acting } from "../../core/hub.js";
import type { Names } from "../../core/model.js";
import { getBondKind, getRealm } from "../../core/registry/registry.js";
import { promoted } from "../../core/rules/promotion.js";
import type { Draft } from "../../core/write/draft.js";
import { type Command, write } from "../../core/write/engine.js";
import type { Target } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { type Invitation, lockInvitation } from "./invitations.js";

export interface RedeemInvitationInput extends Partial<Names> {
  readonly code: string;
  readonly links: readonly LinkInput[];
  readonly separateSharedAddress?: boolean;
  readonly idempotencyKey?: string | null;
}

interface Redeemed extends Registered {
  /** True where this call uses the invitation up by one. */
  readonly isNewUse?: boolean;
}

function invalid(): Refusal {
  return new Refusal("INVITATION_INVALID", "The code is unknown, expired, used up or revoked.", ["code"]);
}

function admit(draft: Draft, invitation: Invitation, known: Target | null, given: Newcomer): Registered {
  const { registry } = draft;
  const place = { realm: getRealm(registry, invitation.realmKey), bond: getBondKind(registry, invitation.bondCode) };
  if (known === null) return createPerson(draft, place, { issuer: "invitation", ref: invitation.id }, given);
  const { canonical } = known.person;
  const standing = promoted(canonical, place, registry);
  const ofVillage = invitation.byConfined || Boolean(draft.caller.realmKeys);
  // A village takes someone from another realm only by raising their bond. Otherwise they only become known to it.
  const applies = !ofVillage || (standing.realmKey === place.realm.key && standing.bondCode !== canonical.bondCode);
  const rose = applies && draft.grant(known.person, standing);
  const registered = updateKnownPerson(draft, known, given, ofVillage);
  draft.changes.annotated.push(known.record.id);
  return { ...registered, changed: rose || registered.changed };
}

/** A person uses an invitation once. Their retry uses none and promotes no further, even after it has run out. */
export const redeemInvitation = operation(
  "identity:register",
  (acting: Acting, input: RedeemInvitationInput): Promise<Registered> => {
    const given = { links: getNewLinks(acting.hub, input.links), names: getNames(input) };
    const once = getIdempotency(acting.caller, input.idempotencyKey);

    const newcomerIn = (draft: Draft): Newcomer => asNewcomer(draft, given, input.separateSharedAddress);

    return write(acting, async (sql: Sql): Promise<Command<Redeemed, boolean>> => {
      const invitation = await lockInvitation(sql, acting, input.code);
      return {
        concerns: { links: given.links, keys: once ? [once.digest] : [] },
        /** Whether the person who holds the links has redeemed it before. */
        async facts(_, draft) {
          const records = holdersOf(draft, newcomerIn(draft)).flatMap(({ person }) => person.records);
          const uses = "select from identity.invitation_use where invitation_id = $1 and principal_id = any ($2)";
          return (await sql.query(uses, [invitation?.id, records.map((record) => record.id)])).length > 0;
        },
        decide(draft, hasRedeemed) {
          checkProviders(draft, given.links);
          if (invitation === null) throw invalid();
          draft.realmKey = invitation.realmKey;
          return registerOnce(draft, once, [invitation.id, given], (): Redeemed => {
            const newcomer = newcomerIn(draft);
            const known = matchPerson(draft, newcomer);
            if (known && hasRedeemed) return updateKnownPerson(draft, known, newcomer);
            if (!invitation.usable) throw invalid();
            return { ...admit(draft, invitation, known, newcomer), isNewUse: true };
          });
        },
        async save(_, { isNewUse, recordId }) {
          if (!isNewUse) return;
          await sql.query(
            `with used as (insert into identity.invitation_use values ($1, $2))
           update identity.invitation set uses = uses + 1 where invitation_id = $1`,
            [invitation?.id, recordId],
          );
        },
      };
    });
  },
);
