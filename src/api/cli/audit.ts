import { once } from "node:events";
import type { Command } from "commander";
import { listAuditEntries } from "../../features/audit/index.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { everyPage } from "../../kernel/paging.js";
import { getPeriod, type Period } from "../../kernel/period.js";
import { EXISTING, hubTime, withStorage } from "./run.js";

type Options = Partial<Readonly<Record<"from" | "to" | "actor" | "person", string>>>;

const HEADER = ["at", "type", "actor", "acting_user", "details", "id"];

async function printAudit({ from, to, actor, person }: Options): Promise<void> {
  const { BYTE_ORDER_MARK, csvLines } = await import("../../kernel/spreadsheet.js");
  const localTime = await hubTime();
  const periodOf = (typed: string | undefined): Period | undefined =>
    typed === undefined ? undefined : getPeriod(typed, localTime, Number.POSITIVE_INFINITY);
  const search = {
    first: limits.pageSize,
    actor,
    personId: person,
    from: periodOf(from)?.first,
    to: periodOf(to)?.last,
  };
  if (search.from && search.to && search.from > search.to) throw new Refusal("INVALID_INPUT", "--from is after --to.");

  await withStorage(
    "audit",
    async (acting) => {
      let header = BYTE_ORDER_MARK + csvLines([HEADER]);
      for await (const entries of everyPage((after) => listAuditEntries(acting, { ...search, after }))) {
        const rows = entries.map((one) => [
          localTime(one.at),
          one.type,
          one.actor,
          one.actingUser,
          JSON.stringify(one.payload),
          one.id,
        ]);
        // It rejects if the reader has gone, as `head` does.
        if (!process.stdout.write(header + csvLines(rows)) && !(await once(process.stdout, "drain").catch(() => null)))
          return;
        header = "";
      }
    },
    EXISTING,
  );
}

export function addAuditCommand(program: Command): void {
  program
    .command("audit")
    .description("print the audit log as CSV, newest first")
    .option("--from <date>", "the first day, such as 2027-04-01, or an instant")
    .option("--to <date>", "the last day, or an instant")
    .option("--actor <name>", "only this key, command, role, token's subject or acting user")
    .option("--person <id>", "only the reads and disclosures of this person")
    .action(printAudit);
}
