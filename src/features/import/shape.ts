// How a file was understood, for whoever sent it to confirm or correct.
import { clean } from "./cells.js";
import type { Guess } from "./columns.js";
import { FIELDS, type Field, isPassword } from "./headers.js";
import type { StatusWord } from "./row-reader.js";

interface Column {
  readonly header: string;
  /** Null for a column that is not stored. */
  readonly use: Field | "name_part" | "evidence" | "attribute" | "head" | "password" | null;
  /** The key of an attribute. */
  readonly key?: string | undefined;
  /** The first value, of a column that is read. */
  readonly example: string | null;
}

export interface FileShape {
  /** The worksheets of a workbook, and the one that was read. */
  sheets: readonly string[];
  sheet: string | null;
  columns: readonly Column[];
  readonly words: StatusWord[];
}

const EXAMPLE_LENGTH = 80;

export function blankShape(): FileShape {
  return { sheets: [], sheet: null, columns: [], words: [] };
}

export function describeLayout(layout: Guess): Pick<FileShape, "sheet" | "columns"> {
  const { sheet, row, headers, columns, nameParts, evidence } = layout;
  const keyAt = (at: number): string | undefined =>
    [...(layout.attributes ?? [])].find(([, column]) => column === at)?.[0];
  function useOf(header: string, at: number): Column["use"] {
    if (isPassword(header)) return "password";
    const other = nameParts?.includes(at)
      ? "name_part"
      : [...(evidence?.values() ?? [])].includes(at)
        ? "evidence"
        : keyAt(at)
          ? "attribute"
          : at === layout.headColumn
            ? "head"
            : null;
    return FIELDS.find((field) => columns[field]?.includes(at)) ?? other;
  }
  // In a row of another length, a password may have shifted into the column.
  const below = sheet.top.slice(row).filter((cells) => cells.length === headers.length);
  const described = headers.map((header, at): Column => {
    const use = useOf(header, at);
    const values = use === null || use === "password" ? [] : below.map((cells) => clean(cells[at] ?? ""));
    return {
      header,
      use,
      key: keyAt(at),
      example: values.find(Boolean)?.slice(0, EXAMPLE_LENGTH).toWellFormed() ?? null,
    };
  });
  return { sheet: sheet.name, columns: described.filter(({ header }) => header !== "") };
}
