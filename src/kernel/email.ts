import { domainToASCII } from "node:url";
import { withoutOuterMarks } from "./text.js";
import { foldWidth } from "./width.js";

const ADDRESS = /^([^\s@<>,;]+)@([\p{L}\p{N}\p{M}.。｡_-]+)$/u;
/** The last label starts with a letter: `domainToASCII` parses URL hosts, and would read `0x7f.1` as an address. */
const DOMAIN = /^([a-z0-9_-]+\.)*[a-z][a-z0-9-]*$/;

/** Dots and +tags stay, because outside Gmail they tell people apart. Null if it is no address. */
export function readEmail(address: string): string | null {
  const [, local, domain] = ADDRESS.exec(foldWidth(address)) ?? [];
  if (local === undefined || domain === undefined) return null;
  const ascii = domainToASCII(domain);
  // Only ASCII is lower-cased: the Kelvin sign would otherwise become somebody else's "k".
  return DOMAIN.test(ascii) ? `${local.replace(/[A-Z]/g, (letter) => letter.toLowerCase())}@${ascii}` : null;
}

/** The address without what mail programs and copying put around it: SMTP:, sip:, mailto:, a name and brackets, a last comma. */
export function tidyEmail(text: string): string {
  const bare = withoutOuterMarks(foldWidth(text)).replace(/[,;、。.]$/, "");
  return withoutOuterMarks(/^[^<>@]*<([^<>]*)>$/.exec(bare)?.[1] ?? bare).replace(
    /^((smtp|mailto|sips?|im|xmpp):\s*)+/i,
    "",
  );
}

export function normalEmail(text: string): string | null {
  return readEmail(tidyEmail(text));
}
