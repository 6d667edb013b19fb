import pg from "pg";
import { vi } from "vitest";
import { Memory } from "../../src/core/read/memory.js";

/** What a server asks each second, for its jobs and its memory. */
const ROUTINE = /scheduled_change|due_on|changes_since|distinct_pair|access_cursor|duplicate_|lease/;

/** What a read gives, and how many statements it sends with no memory: the fewest in five runs, since background work may add some. */
export async function countStatements(read) {
  const query = vi.spyOn(pg.Client.prototype, "query");
  const recall = vi.spyOn(Memory.prototype, "recall").mockImplementation((_place, _shelf, keys, load) => load(keys));
  try {
    const runs = [];
    while (runs.length < 5) {
      query.mockClear();
      const result = await read();
      runs.push([result, query.mock.calls.filter(([statement]) => !ROUTINE.test(statement.text ?? statement)).length]);
    }
    return runs.sort((a, b) => a[1] - b[1])[0];
  } finally {
    query.mockRestore();
    recall.mockRestore();
  }
}
