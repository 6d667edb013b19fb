import { type Command, InvalidArgumentError } from "commander";
import { limits } from "../../kernel/limits.js";
import { everyPage } from "../../kernel/paging.js";
import { print, tell, withHub } from "./run.js";

interface IssueOptions {
  readonly realm: string;
  readonly bond: string;
  readonly uses: number;
  readonly days?: number;
}

const DAY_MS = 24 * 60 * 60 * 1000;
const invitations = (): Promise<typeof import("../../features/invitations/index.js")> =>
  import("../../features/invitations/index.js");

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
  return Number(text);
}

export function addInvitationCommands(program: Command): void {
  const invitation = program.command("invitation").description("manage invitation codes");
  invitation
    .command("create")
    .description("issue a code and print it, once")
    .requiredOption("--realm <key>", "the realm that it opens")
    .requiredOption("--bond <code>", "the bond that it gives")
    .option("--uses <count>", "how many people may redeem it", parseCount, 1)
    .option("--days <count>", "how long it lasts (default: 14)", parseCount)
    .action(({ realm, bond, uses, days }: IssueOptions) =>
      withHub("invitation", async (acting) => {
        const { issueInvitation } = await invitations();
        const expiresAt = days === undefined ? null : new Date(Date.now() + days * DAY_MS).toISOString();
        const issued = await issueInvitation(acting, {
          realmKey: realm,
          bondCode: bond,
          maxUses: uses,
          expiresAt,
        });
        tell(`Invitation ${issued.invitation.id} lasts until ${issued.invitation.expiresAt}.`);
        print(issued.code);
      }),
    );
  invitation
    .command("list")
    .description("list invitations, newest first, without their codes")
    .action(() =>
      withHub("invitation", async (acting) => {
        const { listInvitations } = await invitations();
        for await (const page of everyPage((after) => listInvitations(acting, { first: limits.pageSize, after })))
          for (const one of page) {
            const state = one.revokedAt ? "revoked" : one.usable ? `until ${one.expiresAt}` : "run out";
            print([one.id, one.realmKey, one.bondCode, `${one.uses}/${one.maxUses} used`, state].join("  "));
          }
      }),
    );
  invitation
    .command("revoke <id>")
    .description("stop a code from being redeemed")
    .action((id: string) =>
      withHub("invitation", async (acting) => {
        const { revokeInvitation } = await invitations();
        await revokeInvitation(acting, { id });
        tell(`Revoked ${id}.`);
      }),
    );
}
