import { readEmail, tidyEmail } from "./email.js";
import { Refusal } from "./errors.js";
import { limits } from "./limits.js";
import { normalPhone, normalWhatsApp, type PhoneRegion, tidyNumber } from "./phone.js";
import { isLongerThan } from "./text.js";
import { foldWidth } from "./width.js";

export type { PhoneRegion };

/** An identifier in its namespace. A link's provider and a directory's channel are the same thing. */
export interface ChannelHandle {
  readonly channel: string;
  readonly externalId: string;
}

/** What programs and people write when they have no id. `identity.is_junk` says the same in SQL. */
const PLACEHOLDER =
  /^(null|undefined|nil|none|nan|n\/a|#n\/a|unknown|true|false|\(null\)|<null>|\[object object\]|なし|無し|不明|未設定|未定|該当なし|[-0_.?*"'{}[\] ー―‐−]*)$/;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\uFFFD]/u;
const NAMESPACE = /^[^\s\p{C}]{1,200}$/u;

/** A provider, channel or service name in normal form, or null if it cannot be one. */
export function normalNamespace(name: string): string | null {
  const normal = name.trim().toLowerCase();
  return NAMESPACE.test(normal) ? normal : null;
}

/** An id that is only trimmed, or null for junk. */
export function normalOpaqueId(id: string): string | null {
  const trimmed = id.trim();
  if (isLongerThan(trimmed, limits.identifierLength) || INVISIBLE.test(trimmed)) return null;
  return PLACEHOLDER.test(foldWidth(trimmed).toLowerCase()) ? null : trimmed;
}

/** The name whose rules a namespace follows: `line` for `line:shop-a`. */
export function familyOf(channel: string): string {
  const colon = channel.indexOf(":");
  return colon < 0 ? channel : channel.slice(0, colon);
}

interface Form {
  tidy(id: string): string;
  normal(id: string, region: PhoneRegion): string | null;
}

/** The families whose ids can be written in several ways. Any other id is only trimmed. */
const FORMS = new Map<string, Form>([
  ["email", { tidy: tidyEmail, normal: readEmail }],
  ["phone", { tidy: tidyNumber, normal: normalPhone }],
  ["whatsapp", { tidy: tidyNumber, normal: normalWhatsApp }],
]);

/** The one normal form, for the API, imports and every directory. Null for junk. */
export function normalHandle(name: string, id: string, region: PhoneRegion): ChannelHandle | null {
  const channel = normalNamespace(name);
  if (channel === null || isLongerThan(id.trim(), limits.identifierLength)) return null;
  const form = FORMS.get(familyOf(channel));
  const opaque = normalOpaqueId(form ? form.tidy(id) : id);
  const externalId = form && opaque !== null ? form.normal(opaque, region) : opaque;
  return externalId === null || /^0*$/.test(externalId) ? null : { channel, externalId };
}

/** A map key. A normal channel holds no line break, so two handles never share one. */
export function handleKey(handle: ChannelHandle): string {
  return `${handle.channel}\n${handle.externalId}`;
}

export function checkIdentifierLength(id: string, field: readonly string[]): void {
  if (isLongerThan(id.trim(), limits.identifierLength)) {
    throw new Refusal("LIMIT_EXCEEDED", `An identifier is limited to ${limits.identifierLength} characters.`, field);
  }
}

export function getNamespace(name: string, field: readonly string[]): string {
  const normal = normalNamespace(name);
  if (normal === null) {
    throw new Refusal("INVALID_INPUT", `${field.at(-1)} must be a name of 1 to 200 characters without spaces.`, field);
  }
  return normal;
}

/** The normal form for a write, where junk is refused. `path` leads to the object that holds both values. */
export function getHandle(provider: string, id: string, region: PhoneRegion, path: readonly string[]): ChannelHandle {
  const field = [...path, "externalId"];
  checkIdentifierLength(id, field);
  const handle = normalHandle(getNamespace(provider, [...path, "provider"]), id, region);
  if (handle === null) {
    const advice = /^\s*(phone|whatsapp)\b/i.test(provider) ? " Write a number with + and its country code." : "";
    throw new Refusal(
      "INVALID_IDENTIFIER",
      `The identifier is a placeholder, or malformed for its provider.${advice}`,
      field,
    );
  }
  return handle;
}
