// A service's own list of its users, read as a staff list is.

import { stringify } from "csv-stringify/sync";
import type { ServiceUser } from "../../core/ports/accounts.js";
import { jsonOf } from "../../kernel/outbound.js";
import { type Locale, type ReadFlags, readBytes, readOptions, readStaffList } from "../import/index.js";

function flat(value: unknown, path: string): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path, String(value ?? "")]];
  return Object.entries(value).flatMap(([key, one]) => flat(one, path ? `${path}.${key}` : key));
}

/** Nextcloud's occ and the services' APIs write JSON, and `gitea admin user list` a table with spaces between its cells. */
function asTable(bytes: Buffer): Buffer {
  const start = bytes.toString("utf8", 0, 100).trimStart();
  if (/^ID +Username +Email\b/.test(start))
    return Buffer.from(
      bytes
        .toString()
        .replace(/ +$/gm, "")
        .replace(/(?<=^\d+ +\S+) +(?=true|false)/gm, " - ")
        .replace(/ +/g, ","),
    );
  const json: unknown = /^[[{]/.test(start) ? jsonOf(bytes.toString().trimStart()) : undefined;
  if (json === undefined) return bytes;
  const list: object = Object(json).users ?? Object(json).records ?? json;
  const rows = Object.entries(list).map(([id, user]) =>
    Object.fromEntries(
      typeof user === "string"
        ? [
            ["id", id],
            ["name", user],
          ]
        : flat(user, ""),
    ),
  );
  return Buffer.from(
    stringify(rows, {
      header: true,
      columns: [...new Set(rows.flatMap(Object.keys))].filter((key) => !/\.[1-9]\d*(\.|$)/.test(key)),
    }),
  );
}

export async function readUserList(file: string | Buffer, flags: ReadFlags, locale: Locale): Promise<ServiceUser[]> {
  const bytes = asTable(typeof file === "string" ? await readBytes(file) : file);
  const { rows } = await readStaffList(bytes, { ...readOptions(flags), ofAccounts: true }, false, locale);
  return rows.map(({ id, login, email, left }) => ({ id, username: login ?? id, email, enabled: !left }));
}
