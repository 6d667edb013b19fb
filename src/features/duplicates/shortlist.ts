// The order of the list, and its cursors.
import { z } from "zod";
import { badCursor } from "../../kernel/paging.js";

export interface Position {
  readonly score: number;
  /** The ranks of the two persons, the lower first. */
  readonly ranks: readonly [string, string];
}

const cursorParts = z.tuple([z.literal("duplicates"), z.coerce.number<string>().min(0).max(1), z.string(), z.string()]);

export function cursorOf({ score, ranks }: Position): string {
  return Buffer.from(["duplicates", score, ...ranks].join("\n")).toString("base64url");
}

export function parseCursor(cursor: string): Position {
  const { data } = cursorParts.safeParse(Buffer.from(cursor, "base64url").toString().split("\n"));
  if (!data) throw badCursor("after");
  return { score: data[1], ranks: [data[2], data[3]] };
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function inListOrder(a: Position, b: Position): number {
  return b.score - a.score || compareText(a.ranks[0], b.ranks[0]) || compareText(a.ranks[1], b.ranks[1]);
}
