import { open } from "node:fs/promises";
import { join } from "node:path";
import { ProviderError } from "../../core/ports/provider.js";
import type { WikiFile } from "../../core/ports/wiki.js";
import { isWellKnownChannel, splitHandles } from "../../kernel/handle-list.js";
import {
  type ChannelHandle,
  handleKey,
  normalHandle,
  normalOpaqueId,
  type PhoneRegion,
} from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { isLongerThan } from "../../kernel/text.js";
import { AT_WORK_KEYS, isAtWork } from "./at-work.js";
import { foldKey, malformed, parsePage, type WikiPage } from "./front-matter.js";
import { mirrorStem } from "./mirror-file.js";

export const WIKI_SOURCE = "wiki-cache";

const FIELDS = ["person_id", "display_name", "roles", "project_ids", ...AT_WORK_KEYS];
const MISSPELT: Readonly<Record<string, string>> = {
  role: "roles",
  project: "project_ids",
  projects: "project_ids",
  project_id: "project_ids",
  email: "emails",
  handles: "channel_handles",
  channel_handle: "channel_handles",
};

/** Keys that were surely meant for the hub. Beside the real field, such a key is taken for the writer's own. */
function strayKeys({ fields }: WikiPage): string[] {
  return [...fields.keys()].flatMap((key) => {
    const meant = Object.hasOwn(MISSPELT, key) ? MISSPELT[key] : undefined;
    if (meant) return fields.has(meant) ? [] : [`${key} is not read; write ${meant}`];
    const isLoose = isWellKnownChannel(key) && !fields.get("channel_handles");
    return isLoose ? [`${key} is not read; indent it below channel_handles, with plain spaces`] : [];
  });
}

function textOf(page: WikiPage, key: string): string {
  const value = page.fields.get(key) ?? "";
  if (typeof value !== "string") throw malformed(`${key} must be one value; put it in quotes`);
  return /^(~|null)$/i.test(value) ? "" : value.trim();
}

/** An editor may have curled the quotes, which YAML then takes for part of the value, or made it a [[link|with a label]]. */
function unquoted(value: string): string {
  return value
    .trim()
    .replace(/^[“”‘’]([^“”‘’]+)[“”‘’]$/, "$1")
    .replace(/^\[\[([^[\]|#]+)(?:[|#][^[\]]*)?\]\]$/, "$1");
}

/** A list in brackets, one with dashes, or plain values with commas between them. */
function listOf(value: unknown, key: string): string[] {
  const items: unknown[] = Array.isArray(value)
    ? value.flat(2)
    : typeof value === "string"
      ? value.split(/[,、，]/)
      : [value];
  return items.flatMap((item) => {
    if (item != null && typeof item !== "string")
      throw malformed(`${key} holds more than plain values; write it as [one, two]`);
    return item == null || /^\s*((~|null)\s*)?$/i.test(item) ? [] : [unquoted(item)];
  });
}

function handlesOf(page: WikiPage, region: PhoneRegion, faults: string[]): ChannelHandle[] {
  const channels = page.fields.get("channel_handles") || new Map();
  if (!(channels instanceof Map))
    throw malformed("channel_handles holds no channels; write indented lines of `channel: id` below it");
  // Read as a channel, `active: false` would leave a leaver active.
  const indented = [...channels.keys()].map(foldKey).find((key) => FIELDS.includes(key));
  if (indented) throw malformed(`${indented} is indented below channel_handles; start its line with no space`);
  const written = [
    ["email", listOf(page.fields.get("emails"), "emails")] as const,
    ...[...channels].map(([channel, ids]) => [String(channel), listOf([ids].flat(), "channel_handles")] as const),
  ].flatMap(([channel, texts]) =>
    texts.flatMap((text) => splitHandles(channel, text)).map((id) => [channel, unquoted(id)] as const),
  );
  if (written.length > limits.rowsPerPerson)
    throw malformed(`a person is limited to ${limits.rowsPerPerson} handles; remove some`);
  const handles = new Map<string, ChannelHandle>();
  for (const [channel, id] of written) {
    const handle = normalHandle(channel, id, region);
    if (handle) handles.set(handleKey(handle), handle);
    else faults.push(`its ${channel} handle is a placeholder or malformed; correct or remove it`);
  }
  return [...handles.values()];
}

function fileOf(name: string, page: WikiPage, writtenAt: Date, region: PhoneRegion): WikiFile {
  const personId = normalOpaqueId(textOf(page, "person_id"));
  if (personId === null) throw malformed("it has no person_id; give it one that never changes");
  const displayName = textOf(page, "display_name") || null;
  if (isLongerThan(displayName ?? "", limits.nameLength)) {
    throw malformed(`display_name is limited to ${limits.nameLength} characters; shorten it`);
  }
  const faults = strayKeys(page);
  const record = {
    personId,
    displayName,
    roles: [...new Set(listOf(page.fields.get("roles"), "roles"))],
    projectIds: [...new Set(listOf(page.fields.get("project_ids"), "project_ids"))],
    handles: handlesOf(page, region, faults),
    active: isAtWork(page, faults),
    source: WIKI_SOURCE,
    fetchedAt: writtenAt,
  };
  // By its name too, because people copy a mirrored file to start their own.
  const mirroredFrom = (name.startsWith(mirrorStem(personId)) && textOf(page, "mirrored_from")) || null;
  return { name, record, mirroredFrom, faults };
}

export async function readPage(path: string): Promise<{ page: WikiPage; writtenAt: Date }> {
  const file = await open(path);
  try {
    const { size, mtime } = await file.stat();
    if (size > limits.wikiFileBytes) throw malformed("a wiki file is limited to 1 MB; move the notes elsewhere");
    return {
      page: parsePage(
        new TextDecoder("utf-8", { fatal: true }).decode(await file.readFile()).replace(/\r(?!\n)/g, "\n"),
      ),
      writtenAt: mtime,
    };
  } finally {
    await file.close();
  }
}

/** The file, the reason why it is skipped, or null if it is gone. */
export async function readWikiFile(
  folder: string,
  name: string,
  region: PhoneRegion,
): Promise<WikiFile | string | null> {
  try {
    const { page, writtenAt } = await readPage(join(folder, name));
    return fileOf(name, page, writtenAt, region);
  } catch (error) {
    if (error instanceof ProviderError) return error.message;
    const { code, name: kind } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return null;
    return code === "ERR_ENCODING_INVALID_ENCODED_DATA"
      ? "it is not UTF-8; save it as UTF-8"
      : `it cannot be read (${code ?? kind})`;
  }
}
