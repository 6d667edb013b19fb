import { type Command, InvalidArgumentError, Option } from "commander";
import { isScope, SCOPES, type Scope } from "../../core/access/caller.js";
import { createKey, type KeyListing, listKeys, revokeKey, rotateKey } from "../../core/access/keys.js";
import type { Instant, Zone } from "../../core/model.js";
import { getPeriod } from "../../kernel/period.js";
import { hubTime, print, tell, withStorage } from "./run.js";

interface CreateOptions {
  readonly scope: Scope[];
  readonly clearance: Zone;
  readonly realm?: string[];
  readonly service?: string[];
  readonly source?: string;
  readonly logReads?: boolean;
  readonly expires?: string;
}

const EXPIRES = ["--expires <date>", "the last day that it works, such as 2027-03-31, or an instant"] as const;

function parseList(list: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...list.split(",").map((name) => name.trim())])];
}

function parseScopes(list: string, earlier: Scope[] = []): Scope[] {
  const scopes = parseList(list).map((name) => name.replace(/^(identity:)?/, "identity:"));
  if (!scopes.every(isScope)) throw new InvalidArgumentError(`The scopes are ${SCOPES.join(", ")}.`);
  return [...new Set([...earlier, ...scopes])];
}

async function endOf(typed: string | undefined): Promise<Instant | undefined> {
  return typed === undefined ? undefined : getPeriod(typed, await hubTime(), Number.POSITIVE_INFINITY).last;
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { scope: scopes, clearance, realm: realmKeys, service: services, source, logReads: logsReads } = options;
  const spec = {
    name,
    scopes,
    clearance,
    realmKeys,
    services,
    source,
    logsReads,
    expiresAt: await endOf(options.expires),
  };
  print(await withStorage("key", (acting) => createKey(acting, spec)));
}

function limitsOf({ realmKeys, services, source, logsReads, expiresAt }: KeyListing): string[] {
  return [
    realmKeys && `realms ${realmKeys}`,
    services && `services ${services}`,
    source && `source ${source}`,
    logsReads && "logs reads",
    expiresAt && `${Date.parse(expiresAt) > Date.now() ? "expires" : "expired"} ${expiresAt}`,
  ].flatMap((limit) => limit || []);
}

async function list({ long }: { long?: boolean }): Promise<void> {
  const keys = await withStorage("key", listKeys);
  const width = Math.max(...keys.map(({ name }) => name.length));
  for (const key of keys) {
    const { name, clearance, scopes, createdAt, revokedAt, lastUsedOn } = key;
    const state = revokedAt ? `revoked ${revokedAt}` : `created ${createdAt}`;
    const use = long ? [lastUsedOn ? `last used ${lastUsedOn}` : "no use noted"] : [];
    print([name.padEnd(width), clearance, state, scopes.join(","), ...limitsOf(key), ...use].join("  "));
  }
}

async function revoke(name: string): Promise<void> {
  const [{ countChangesBy }, { countInvitationsBy }, { loadSettings }] = await Promise.all([
    import("../../features/schedule/index.js"),
    import("../../features/invitations/index.js"),
    import("../../settings.js"),
  ]);
  await withStorage("key", async (acting) => {
    const keyIds = await revokeKey(acting, { name });
    tell(`Revoked ${name}.`);
    const { failing, applying } = await countChangesBy(acting, keyIds);
    const effects = {
      "Scheduled changes that will now fail": failing,
      "Scheduled deactivations and blocks that will still apply": applying,
      "Invitations that can no longer be redeemed": await countInvitationsBy(acting, keyIds),
      "Webhooks that wait for a new key of this name": loadSettings(process.env).webhooks.filter(
        ({ key }) => key === name,
      ).length,
    };
    for (const [what, count] of Object.entries(effects)) if (count > 0) tell(`${what}: ${count}.`);
  });
}

export function addKeyCommands(program: Command): void {
  const key = program.command("key").description("manage API keys");
  key
    .command("create <name>")
    .description("make a key and print it, once")
    .requiredOption("--scope <scopes>", `comma-separated: ${SCOPES.join(", ")}`, parseScopes)
    .addOption(
      new Option("--clearance <zone>", "internal sees both zones")
        .choices(["external", "internal"])
        .default("external"),
    )
    .option("--realm <keys>", "confine it to these realms, comma-separated", parseList)
    .option("--service <names>", "with identity:bind, the only services whose accounts it binds", parseList)
    .option("--source <name>", "with identity:provision, the source that it feeds")
    .option("--log-reads", "record whose identifiers or history it reads in the audit log")
    .option(...EXPIRES)
    .action(create);
  key
    .command("list")
    .description("list keys, without their secrets")
    .option("--long", "add the day on which each was last used")
    .action(list);
  key
    .command("rotate <name>")
    .description("print a new secret for a key; the old one works for a day more")
    .option(...EXPIRES)
    .action(async (name: string, { expires }: { expires?: string }) => {
      const expiresAt = await endOf(expires);
      print(await withStorage("key", (acting) => rotateKey(acting, { name, expiresAt })));
    });
  key
    .command("revoke <name>")
    .description("revoke a key, and say what that stops; running servers refuse it within 5 seconds")
    .action(revoke);
}
