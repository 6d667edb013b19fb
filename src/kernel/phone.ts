// Phone numbers, and the WhatsApp ids that are made from them.
import { createRequire } from "node:module";
import type { CountryCode, PhoneNumber } from "libphonenumber-js";
import { foldWidth } from "./width.js";

export type PhoneRegion = CountryCode;

const require = createRequire(import.meta.url);
/** Loaded at the first phone number, because it would take a fifth of a short command's time. */
const phones = (): typeof import("libphonenumber-js") => require("libphonenumber-js/max");

export function isPhoneRegion(code: unknown): code is PhoneRegion {
  return phones().isSupportedCountry(String(code));
}

/** Takes out what copying and typography put into a number. */
export function tidyNumber(text: string): string {
  return foldWidth(text)
    .replace(/\p{Cf}/gu, "")
    .replace(/\p{Zs}/gu, " ")
    .replace(/[\p{Pd}ー−]/gu, "-")
    .trim()
    .replace(/^['’`]|^(tel|whatsapp|callto|sms):\s*/i, "")
    .replace(/^\((\+\d{1,3})\)/, "$1");
}

function readPhone(id: string, region: PhoneRegion): PhoneNumber | null {
  const phone = phones().parsePhoneNumberFromString(foldWidth(id), { defaultCountry: region, extract: false });
  // E.164 drops an extension, which would make everyone behind one switchboard the same person.
  return phone?.isPossible() && !phone.ext && /[1-9]/.test(phone.nationalNumber) ? phone : null;
}

/** E.164. A foreign number that has lost its + is refused, because it would pass for someone's in the region. */
export function normalPhone(id: string, region: PhoneRegion): string | null {
  const phone = readPhone(id, region);
  // Most countries dial 00 for abroad, whatever the region does.
  const abroad = id.startsWith("00") && !phone?.isValid() ? readPhone(`+${id.slice(2)}`, region) : null;
  if (abroad?.isValid()) return abroad.number;
  const digits = id.replace(/\D/g, "");
  if (phone === null || id.includes("+") || /^0[1-9]/.test(digits) || phone.isValid()) return phone?.number ?? null;
  return digits.length > 10 || readPhone(`+${digits}`, region)?.isValid() ? null : phone.number;
}

/** Only a number loses its punctuation: stripping a LID or a business-scoped id would forge a phone number. Null for a group. */
function readWhatsApp(id: string): string | null {
  if (/@(g\.us|broadcast|newsletter)$/.test(id)) return null;
  return /^\+?([\d ()-]+)(?:(?::\d+)?@(?:s\.whatsapp\.net|c\.us))?$/.exec(id)?.[1]?.replace(/\D/g, "") ?? id;
}

/** Countries in which WhatsApp writes one mobile number in two ways: Brazil, Argentina and Mexico. */
const ONE_SPELLING: readonly (readonly [RegExp, string])[] = [
  [/^(55[1-9]{2})([6-9]\d{7})$/, "$019$2"],
  [/^54([1-3]\d{9})$/, "549$1"],
  [/^521(\d{10})$/, "52$1"],
];

/** The digits of the number with its country code, or else the id without its device. */
export function normalWhatsApp(id: string, region: PhoneRegion): string | null {
  const isNumber = /^\+?[\d ()./-]+$/.test(id);
  const bare = readWhatsApp(
    isNumber ? id.replace(/(?<=\d ?)\(0\)|[./]/g, "") : id.replace(/^(\d+):\d+(?=@(hosted\.)?lid$)/, "$1"),
  );
  if (bare === null || !/^\d+$/.test(bare)) return bare;
  // No country code begins with 0, so this is the number as it is dialled in the region.
  const isLocal = bare.startsWith("0");
  // After a +, the 0 that is dialled at home may have been left in.
  const written = id.startsWith("+") ? readPhone(`+${bare}`, region) : null;
  const digits = isLocal ? normalPhone(bare, region)?.slice(1) : written?.isValid() ? written.number.slice(1) : bare;
  return digits === undefined ? null : ONE_SPELLING.reduce((number, [from, to]) => number.replace(from, to), digits);
}
