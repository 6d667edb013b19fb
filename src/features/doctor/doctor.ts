import pTimeout from "p-timeout";
import type { Caller } from "../../core/access/caller.js";
import { operation } from "../../core/access/gate.js";
import type { OidcSettings } from "../../core/access/oidc.js";
import type { Storage } from "../../core/hub.js";
import type { Keycloak } from "../../core/ports/keycloak.js";
import type { IdentityProvider } from "../../core/ports/provider.js";
import type { Wiki } from "../../core/ports/wiki.js";
import type { Database, DatabaseSettings } from "../../db/database.js";
import { SetupError } from "../../kernel/errors.js";
import { findKept } from "../upgrade/index.js";
import { checkEncoding, checkMigrations, checkReplica, checkVersion, connectionFault } from "./database.js";
import { checkUpstream, checkWiki } from "./directory.js";
import { causeOf, type Finding, fault, ok, skipped, warning } from "./finding.js";
import { checkIssuer } from "./issuer.js";
import { checkConnect, checkGrants, checkLogin, checkRoles } from "./privileges.js";
import { checkTls } from "./transport.js";

/** The hub's parts, each opened alone so that one that fails leaves the others. Null is a part that is not set up. */
export interface Parts {
  readonly settings: {
    readonly database: DatabaseSettings;
    readonly oidc: OidcSettings | null;
    readonly wikiFolder: string;
  };
  openStorage(): Promise<Storage | null>;
  openWiki(): Promise<Wiki>;
  openUpstream(): Promise<IdentityProvider | null>;
  openKeycloak(): Promise<Keycloak | null>;
}

export type Report = (subject: string, finding: Finding) => void;

/** Runs one check. What it throws, or its silence, is a fault. */
type Run = (subject: string, check: () => Promise<Finding[]>, onError: (error: unknown) => Finding) => Promise<void>;

const CLOSE_WITHIN_MS = 5_000;
const NOT_SET_UP = [skipped("Not set up.")];

const mendedBy =
  (fix: string) =>
  (error: unknown): Finding =>
    fault(causeOf(error), fix);

function keptWarning(ids: readonly string[]): Finding[] {
  return ids.length === 0
    ? []
    : [
        warning(
          `${ids.length} people are not as their sources say, because the upgrade changed nobody: ${ids.slice(0, 20).join(", ")}${ids.length > 20 ? " and others" : ""}.`,
          "Look at each with `identity-hub show ID`, or on the console's Home, and give the fact back to the list if that is right.",
        ),
      ];
}

async function examineDatabase(run: Run, database: Database): Promise<void> {
  const { sql, replica, isEmbedded } = database;
  if (isEmbedded) {
    const hasRoom = (): Promise<Finding[]> => database.checkReady().then(() => [ok("It has room.")]);
    await run("disk", hasRoom, mendedBy("Free at least 32 MB on the disk of IDENTITY_HUB_HOME."));
  }
  const onServer = { roles: checkRoles, grants: checkGrants, login: checkLogin, connect: checkConnect };
  const checks = { version: checkVersion, encoding: checkEncoding, migrations: checkMigrations };
  const onError = mendedBy("Look in PostgreSQL's log, and in pg_stat_activity for a session that holds a lock.");
  for (const [subject, check] of Object.entries({ ...checks, ...(isEmbedded ? {} : onServer) })) {
    await run(subject, () => check(sql), onError);
  }
  // A database that lacks the table has been reported under its migrations.
  await run("decisions", async () => keptWarning(await findKept(sql).catch(() => [])), onError);
  if (replica) await run("replica", () => checkReplica(replica), onError);
}

/** Reports on each part as it goes, and changes nothing. */
export const diagnose = operation(
  "operator",
  async ({ parts }: { parts: Parts; caller: Caller }, timeoutSeconds: number, report: Report): Promise<void> => {
    const { database: databaseSettings, oidc, wikiFolder } = parts.settings;
    const message = new SetupError(`No answer came within ${timeoutSeconds} s.`);
    const run: Run = async (subject, check, onError) => {
      const findings = await pTimeout(check(), { milliseconds: timeoutSeconds * 1000, message }).catch((error) => [
        onError(error),
      ]);
      for (const finding of findings) report(subject, finding);
    };
    const opened: { database?: Database; wiki?: Wiki; upstream?: IdentityProvider | null } = {};

    async function database(): Promise<Finding[]> {
      opened.database = (await parts.openStorage())?.database;
      if (opened.database?.isEmbedded === false) return [ok("The server answers.")];
      const what = opened.database
        ? "The embedded database would not survive a power cut."
        : `There is no hub in ${databaseSettings.home}. serve would make an empty, embedded one.`;
      return [warning(what, "Check IDENTITY_HUB_HOME. In production, set DATABASE_URL.")];
    }
    async function wiki(): Promise<Finding[]> {
      opened.wiki = await parts.openWiki();
      return checkWiki(opened.wiki, wikiFolder);
    }
    async function upstream(): Promise<Finding[]> {
      opened.upstream = await parts.openUpstream();
      return opened.upstream ? checkUpstream(opened.upstream) : NOT_SET_UP;
    }
    async function keycloak(): Promise<Finding[]> {
      const users = await (await parts.openKeycloak())?.listUsers();
      return users ? [ok(`The client signs in and lists the users: ${users.size}.`)] : NOT_SET_UP;
    }

    await run("database", database, connectionFault);
    if (opened.database) await examineDatabase(run, opened.database);
    const urls = { DATABASE_URL: databaseSettings.url, DATABASE_REPLICA_URL: databaseSettings.replicaUrl };
    for (const [variable, url] of Object.entries(urls)) {
      const onError = mendedBy(`Check that ${variable} is a well-formed URL, and that the files it names can be read.`);
      if (url !== null) await run("tls", async () => [checkTls(variable, url)], onError);
    }
    await run("wiki", wiki, mendedBy(`Check that ${wikiFolder} can be read.`));
    await run("upstream", upstream, mendedBy("Check the network, and the NOTION_ variables or [directory] settings."));
    await run("issuer", async () => (oidc ? checkIssuer(oidc) : NOT_SET_UP), mendedBy("Check [oidc] jwks_uri."));
    await run("keycloak", keycloak, mendedBy("Check the KEYCLOAK_ variables, and the client in Keycloak."));

    const closing = Promise.allSettled(Object.values(opened).map(async (part) => part?.close?.()));
    await pTimeout(closing, { milliseconds: CLOSE_WITHIN_MS, message: false });
  },
);
