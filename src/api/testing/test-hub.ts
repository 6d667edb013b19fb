// `identity-hub/testing`: a throw-away hub for the tests of a program that depends on one.
import { randomUUID } from "node:crypto";
import { appendFile, cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { SCOPES } from "../../core/access/caller.js";
import { createKey } from "../../core/access/keys.js";
import { operator } from "../../core/access/operator.js";
import { addLink } from "../../core/commands/links.js";
import { SetupError } from "../../kernel/errors.js";
import { checked } from "../../kernel/settings.js";
import { FILE_NAME, loadSettings } from "../../settings.js";
import { assembleServer } from "../server.js";
import { startIssuer } from "./issuer.js";
import { addPeople, checkPeople, listPeople } from "./people.js";
import { unpackDatabase } from "./prepared-database.js";
import type { TestHub, TestHubOptions, TestKey } from "./types.js";

export type * from "./types.js";

const keySchema = z.strictObject({
  scopes: z.array(z.enum(SCOPES)),
  clearance: z.enum(["internal", "external"]).default("internal"),
  realmKeys: z.array(z.string()).optional(),
});

/** Starts a real hub on a free loopback port, with an embedded database of its own in a temporary folder. */
export async function startTestHub<Label extends string = never>(
  options: TestHubOptions<Label> = {},
): Promise<TestHub<Label>> {
  const people = checkPeople(options.people ?? {});
  const home = await mkdtemp(join(tmpdir(), "identity-hub-testing-"));
  const adminKey = `testing_${randomUUID()}`;
  // The hub sees these variables alone, so a test cannot reach a real database or Notion.
  const env = { IDENTITY_HUB_HOME: home, IDENTITY_HUB_ADMIN_KEY: adminKey, PORT: "0", LOG_LEVEL: "error" };
  const issuer = await startIssuer();
  let server: Awaited<ReturnType<typeof assembleServer>> | undefined;
  async function close(): Promise<void> {
    await server?.close();
    issuer.close();
    await rm(home, { recursive: true, force: true });
  }

  try {
    await writeFile(join(home, FILE_NAME), options.settings ?? "");
    const { wikiFolder, oidc } = loadSettings(env);
    if (oidc === null) await appendFile(join(home, FILE_NAME), `\n${issuer.settings}`);
    if (options.wiki) await cp(options.wiki, wikiFolder, { recursive: true });
    await listPeople(wikiFolder, people);
    unpackDatabase(home);
    server = await assembleServer({ env, now: options.now });
    const acting = { hub: server.hub, caller: operator("testing") };
    const ids = (await addPeople(acting, people)) as Record<Label, string>;
    return {
      ids,
      url: await server.listen(),
      adminKey,
      createKey: async (key: TestKey) =>
        createKey(acting, { ...checked(keySchema, key, "the key"), name: randomUUID() }),
      async createToken(label, { scopes = [], clearance } = {}) {
        const personId = ids[label];
        if (oidc !== null || !personId)
          throw new SetupError("A token needs the label of a person, and settings without [oidc].");
        await addLink(acting, { personId, link: { provider: "oidc", externalId: personId, verified: true } });
        return issuer.sign({ sub: personId, scope: scopes.join(" "), identity_clearance: clearance });
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
