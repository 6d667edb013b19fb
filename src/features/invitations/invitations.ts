import { randomInt, randomUUID } from "node:crypto";
import { newAuthor, rightsOf, tokenNamespaces } from "../../core/access/author.js";
import type { Caller } from "../../core/access/caller.js";
import { operation } from "../../core/access/gate.js";
import { changeAs } from "../../core/access/writer.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { realmsInSight, visibleTo } from "../../core/read/visibility.js";
import { checkBondFits, getBondKind, getRealm, loadRegistry } from "../../core/registry/registry.js";
import { checkMaxBond, checkOwnRealm } from "../../core/rules/villages.js";
import { instant, queryOne, type Sql } from "../../db/sql.js";
import { digestOf } from "../../kernel/digest.js";
import { Refusal } from "../../kernel/errors.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";

export interface Invitation {
  readonly id: string;
  readonly realmKey: string;
  readonly bondCode: string;
  readonly createdAt: Instant;
  readonly expiresAt: Instant;
  readonly maxUses: number;
  readonly uses: number;
  readonly revokedAt: Instant | null;
  readonly usable: boolean;
  /** Whether a confined caller issued it. */
  readonly byConfined: boolean;
}

export interface StoredInvitation extends Pick<Invitation, "realmKey" | "bondCode" | "maxUses" | "byConfined"> {
  invitationId: string;
  digest: string;
  expiresAt: Date;
  revokedAt: Date | null;
  author: object;
}

export interface IssueInvitationInput {
  readonly realmKey: string;
  readonly bondCode: string;
  readonly expiresAt?: Instant | null;
  readonly maxUses: number;
}

export interface InvitationOutcome {
  readonly invitation: Invitation;
  readonly changed: boolean;
}

const DEFAULT_LIFE_MS = 14 * 24 * 60 * 60 * 1000;
/** Without the letters that people take for digits. Twenty of them make 100 bits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

const IS_OPEN = "revoked_at is null and uses < max_uses and expires_at > clock_timestamp()";

/** A statement with these takes `tokenNamespaces` as its first two parameters. */
const COLUMNS = `invitation_id as id, realm_key as "realmKey", bond_code as "bondCode", ${instant("created_at")} as "createdAt",
  ${instant("expires_at")} as "expiresAt", max_uses as "maxUses", uses, ${instant("revoked_at")} as "revokedAt",
  by_confined as "byConfined", ${IS_OPEN} and identity.lapse_of(author, clock_timestamp(), $1, $2) is null as usable`;

function inSight(caller: Caller): string {
  return `realm_key in (select key from ${realmsInSight(visibleTo(caller))})`;
}

/** A code may be typed in any case or width, with or without its dashes. */
function codeDigest(code: string): string {
  return digestOf(
    code
      .normalize("NFKC")
      .toUpperCase()
      .replace(/[\s\p{Pd}ー−]/gu, "")
      .replaceAll("O", "0")
      .replace(/[IL]/g, "1"),
  );
}

async function getInvitation({ hub, caller }: Acting, id: string): Promise<Invitation> {
  const [invitation] = await hub.database.sql.query<Invitation>(
    `select ${COLUMNS} from identity.invitation where invitation_id = $3 and ${inSight(caller)}`,
    [...tokenNamespaces(hub), id],
  );
  if (invitation === undefined) throw new Refusal("NOT_FOUND", "There is no such invitation.", ["id"]);
  return invitation;
}

/** The code is in the answer, and cannot be read again. */
export const issueInvitation = operation(
  "identity:write",
  async (
    { hub, caller }: Acting,
    input: IssueInvitationInput,
  ): Promise<InvitationOutcome & { readonly code: string }> => {
    const registry = await loadRegistry(hub.database.sql, caller);
    checkOwnRealm(caller, input.realmKey);
    const realm = getRealm(registry, input.realmKey, ["realmKey"]);
    const bond = getBondKind(registry, input.bondCode, ["bondCode"]);
    checkBondFits(bond, realm.zone, ["bondCode"]);
    checkMaxBond(caller, { realm, bond }, registry);
    const expiresAt = new Date(input.expiresAt ?? Date.now() + DEFAULT_LIFE_MS);
    if (expiresAt.getTime() <= Date.now())
      throw new Refusal("INVALID_INPUT", "expiresAt must lie in the future.", ["expiresAt"]);
    if (input.maxUses < 1) throw new Refusal("INVALID_INPUT", "maxUses must be 1 or more.", ["maxUses"]);

    const group = (): string => Array.from({ length: 5 }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
    const code = Array.from({ length: 4 }, group).join("-");
    const invitationId = randomUUID();
    await changeAs({ hub, caller }, async ({ em, sql }) => {
      const { author } = await queryOne<{ author: object }>(sql, `select ${newAuthor("$1")} as author`, [
        rightsOf(caller),
      ]);
      const given = { realmKey: realm.key, bondCode: bond.code, expiresAt, maxUses: input.maxUses };
      return em.insert<StoredInvitation>("Invitation", {
        ...given,
        invitationId,
        digest: codeDigest(code),
        byConfined: Boolean(caller.realmKeys),
        author,
      });
    });
    return { invitation: await getInvitation({ hub, caller }, invitationId), code, changed: true };
  },
);

export const revokeInvitation = operation(
  "identity:write",
  async (acting: Acting, { id }: { readonly id: string }): Promise<InvitationOutcome> => {
    if (!isUuid(id)) throw new Refusal("INVALID_INPUT", "An invitation's id is a UUID.", ["id"]);
    await getInvitation(acting, id);
    const revoked = await changeAs(acting, ({ em }) =>
      em.nativeUpdate<StoredInvitation>("Invitation", { invitationId: id, revokedAt: null }, { revokedAt: new Date() }),
    );
    return { invitation: await getInvitation(acting, id), changed: revoked > 0 };
  },
);

/** Newest first. */
export const listInvitations = operation(
  "identity:write",
  async ({ hub, caller }: Acting, request: PageRequest): Promise<Page<Invitation>> => {
    const { sql } = hub.database;
    if (request.after != null && !isUuid(request.after)) throw badCursor("after");
    const rows = await sql.query<Invitation>(
      `select ${COLUMNS} from identity.invitation where ${inSight(caller)} and ($3::uuid is null or (created_at, invitation_id) <
       (select created_at, invitation_id from identity.invitation where invitation_id = $3 and ${inSight(caller)}))
     order by created_at desc, invitation_id desc limit $4`,
      [...tokenNamespaces(hub), request.after, checkPageSize(request.first, "first") + 1],
    );
    return forwardPage(rows, request, (invitation) => invitation.id);
  },
);

/** How many invitations by these keys are neither expired, used up nor revoked. */
export const countInvitationsBy = operation("operator", async ({ hub }: Acting<Storage>, keyIds: readonly string[]) => {
  const open = `select count(*)::int from identity.invitation where ${IS_OPEN} and author ->> 'keyId' = any ($1)`;
  return (await queryOne<{ count: number }>(hub.database.sql, open, [keyIds])).count;
});

/** Another redemption of the code waits from here until this one commits. */
export async function lockInvitation(sql: Sql, { hub, caller }: Acting, code: string): Promise<Invitation | null> {
  const [invitation] = await sql.query<Invitation>(
    `select ${COLUMNS} from identity.invitation where digest = $3 and ${inSight(caller)} for no key update`,
    [...tokenNamespaces(hub), codeDigest(code)],
  );
  return invitation ?? null;
}
