import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { makeHome, onServer } from "../support/home.js";
import { startHub } from "../support/hub.js";
import { startPgBouncer } from "../support/pgbouncer.js";
import { findProgram } from "../support/postgres.js";

test.runIf(onServer && findProgram("pgbouncer"))("works behind PgBouncer in transaction mode", async () => {
  const place = await makeHome({ empty: true });
  const env = { ...place.env, DATABASE_URL: await startPgBouncer(place.ownerEnv.DATABASE_URL) };
  expect((await runCli(env, "migrate")).stderr).toContain("prepared_statements = false");

  writeFileSync(join(place.home, "identity-hub.toml"), "[database]\nprepared_statements = false");
  const hub = await startHub({ place: { ...place, env } });
  onTestFinished(hub.close);
  await Promise.all(
    Array.from({ length: 20 }, async (_, index) => {
      const line = link("line");
      const [a, b] = [await hub.register({ reason: `a${index}` }), await hub.register({ links: [line] })];
      const { canonical } = await hub.merge(a.id, b.id);
      expect(canonical.lineage.nodes.map((event) => event.reason)).toEqual([`a${index}`, null, null, null]);
      expect(await hub.resolve("line", line.externalId, "id")).toEqual({ id: a.id });
    }),
  );
  expect((await hub.ask("{ lineageFeed { nodes { id } } }")).nodes).toHaveLength(80);
  expect(await runCli(env, "verify")).toMatchObject({ code: 0 });
});
