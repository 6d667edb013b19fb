// Everything that an import can warn of or refuse. A code and its values are stable, so that a page can put them in
// its own words. The messages are the command's.
import { limits } from "../../kernel/limits.js";

type Of<Name extends string> = Readonly<Record<Name, string>>;
type Counted<Name extends string> = Readonly<Record<Name, number>>;
type Headers = { readonly headers: readonly string[] };

function shorten(text: string): string {
  return text.length > 80 ? `${text.slice(0, 80).toWellFormed()}…` : text;
}

const quote = (text: string): string => `"${shorten(text)}"`;
const quoteAll = (texts: readonly string[], between: string): string => texts.map(quote).join(between);

function wordFlags({ header, text }: Of<"header" | "text">): string {
  return `Give --left-when ${quote(`${header}=${text}`)} or --active-when ${quote(`${header}=${text}`)}.`;
}

const swapped =
  (what: string) =>
  ({ id, otherId }: Of<"id" | "otherId">): string =>
    `The id ${quote(id)} has the ${what} that ${quote(otherId)} had. Check that the id column is not a row number, and name it with --map id=HEADER.`;

const emailHeld =
  (by: string) =>
  ({ text, personId }: Of<"text" | "personId">): string =>
    `${quote(text)} was linked to ${personId}${by}, so it is stored unverified here. If they are one person, merge them.`;

// biome-ignore format: one line per problem
export const MESSAGES = {
  // The options
  BAD_MAP: (v: Of<"text" | "fields">) => `--map takes FIELD=HEADER, not ${quote(v.text)}. The fields are: ${v.fields}.`,
  MAPPED_TWICE: (v: Of<"field">) => `--map gives ${v.field} twice.`,
  BAD_EVIDENCE: (v: Of<"text">) => `--evidence takes PROVIDER=HEADER, such as birthdate=DOB, not ${quote(v.text)}.`,
  NOT_EVIDENCE: (v: Of<"provider">) => `${v.provider} cannot be evidence. Choose another provider.`,
  EVIDENCE_TWICE: (v: Of<"provider">) => `--evidence gives ${v.provider} twice.`,
  BAD_WORDS: (v: Of<"flag" | "text">) => `${v.flag} takes HEADER=WORD,WORD, not ${quote(v.text)}.`,
  WORD_MEANS_BOTH: (v: Of<"text">) => `${quote(v.text)} is in both --left-when and --active-when.`,
  BAD_ENCODING: (v: Of<"text">) => `--encoding takes a WHATWG label, such as utf-8, shift_jis, windows-1252 or euc-kr, not ${quote(v.text)}.`,
  PASSWORD_COLUMN: () => "A password column is never imported.",
  MOVE_LATER: () => "--move cannot wait for a later day. Give it to the import on that day.",
  NEW_PERSON_LATER: () => "--new-person cannot wait for a later day. Give it to the import on that day.",
  NO_SUCH_ROW: (v: Of<"id">) => `No row has the id ${quote(v.id)}, which --new-person or --same-person names.`,
  NEW_AND_SAME: (v: Of<"id">) => `${quote(v.id)} is in both --new-person and --same-person.`,

  BAD_ATTRIBUTE: (v: Of<"text">) => `--attribute takes KEY=HEADER, such as cost_centre=Cost Centre, not ${quote(v.text)}. A key has letters, digits, dots, dashes or underscores.`,

  // The source
  SOURCE_NOT_SAVED: (v: Of<"source">) => `No source ${v.source} is saved. Give --realm and --bond this once, or see \`identity-hub source list\`.`,
  SOURCE_RESERVED: (v: Of<"source">) => `${v.source} cannot be a source. Name the system that the file comes from, such as hr.`,
  SOURCE_IN_USE: (v: Of<"source">) => `Callers other than internal admins have written links of ${v.source}. Choose another --source.`,
  SOURCE_CHANGED: () => "The source was changed while this file was being read. Try again.",
  SOURCE_SIGNS_IN: ({ source }: Of<"source">) => `Once ${source} is a source, only admins can write ${source} links, so a front end cannot register anyone who signs in with it. If one should, name the source ${source}-staff.`,

  // The file
  NO_FILE: (v: Of<"path">) => `There is no file ${v.path}.`,
  CANNOT_OPEN: (v: Of<"path" | "cause">) => `${v.path} cannot be opened (${v.cause}).`,
  FOLDER: (v: Of<"path">) => `${v.path} is a folder.`,
  FILE_TOO_LARGE: () => `An import file is limited to ${limits.importFileBytes / 2 ** 20} MB.`,
  WORKBOOK_TOO_LARGE: () => `A workbook is limited to ${limits.importUnpackedBytes / 2 ** 20} MB once unpacked. Save the list as CSV.`,
  TOO_MANY_SHEETS: (v: Counted<"limit">) => `A workbook is limited to ${v.limit} worksheets. Save the list as CSV.`,
  TOO_MANY_ROWS: (v: Counted<"limit" | "cells">) => `A list is limited to ${v.limit} rows and ${v.cells} cells, blank ones included.`,
  ROW_TOO_LONG: (v: Counted<"limit" | "cells">) => `A row is limited to ${v.cells} cells and ${v.limit} characters. Check its separators and quotes.`,
  EMPTY_FILE: () => "The file is empty.",
  BAD_WORKBOOK: () => "The file is not a readable xlsx workbook. Save it again as xlsx or CSV.",
  OLD_WORKBOOK: () => "This is an xls file, or a workbook with a password. Save it as xlsx or CSV, without one.",
  NO_SHEET: (v: Of<"text">) => `The file has no worksheet ${quote(v.text)}. Name another with --sheet.`,
  SEVERAL_SHEETS: (v: { readonly sheets: readonly string[] }) => `The worksheets ${quoteAll(v.sheets, " and ")} both look like a staff list. Choose one with --sheet.`,
  ENCODING_CHANGED: (v: Of<"encoding">) => `The source's files were ${v.encoding}, but this one looks like UTF-8. Say which with --encoding.`,
  ENCODING_GUESSED: (v: Of<"encoding" | "text">) => `The file was taken for ${v.encoding}, which gives ${quote(v.text)}. Give --encoding to correct or confirm that.`,
  BAD_QUOTES: () => "A quotation mark is out of place or never closed.",
  TOO_MANY_ERRORS: () => "Too many errors. The rest was not read.",

  // The columns
  NO_HEADER: () => "No header was found. Name the columns with --map id=HEADER, or the encoding with --encoding: a control character in the file can hide it.",
  ONLY_ID: (v: Headers) => `Only the id was recognised among ${quoteAll(v.headers, ", ")}. Name the others with --map, or check --encoding.`,
  NO_COLUMN: (v: Of<"field"> & Headers) => `No ${v.field} column was found among ${quoteAll(v.headers, ", ")}. Name it with --map ${v.field}=HEADER.`,
  SEVERAL_COLUMNS: (v: Of<"field"> & Headers) => `${quoteAll(v.headers, " and ")} could each be the ${v.field}. Choose with --map ${v.field}=HEADER.`,
  TWIN_COLUMNS: (v: Of<"field"> & Headers) => `${quoteAll(v.headers, " and ")} could each be the ${v.field}. Rename one.`,
  NO_EVIDENCE_COLUMN: (v: Of<"header" | "provider"> & Headers) => `No column ${quote(v.header)} was found among ${quoteAll(v.headers, ", ")}. Give --evidence ${v.provider}=HEADER, or --evidence ${v.provider}= to leave it.`,
  TWIN_EVIDENCE_COLUMNS: (v: Of<"header">) => `Two columns are named ${quote(v.header)}. Rename one.`,
  FIELD_NOT_READ: ({ field, headers }: Of<"field"> & Headers) => `${quoteAll(headers, " or ")} could be the field ${field}, but is not read. Give --map ${quote(`${field}=${headers.length > 1 ? "HEADER" : headers[0]}`)}, or --map ${field}= to leave it.`,
  NAME_NOT_READ: (v: Headers) => `No name is read, so new people would have none. If it is in ${quoteAll(v.headers, " or ")}, give --map name=HEADER, once for each part. If that is right, give --map name=.`,
  NO_STATUS_COLUMN: (v: Of<"header">) => `The file has no column ${quote(v.header)}, which --left-when or --active-when names. Name its column with --map left=HEADER.`,
  NO_NAMED_COLUMN: (v: Of<"header" | "flag"> & Headers) => `No column ${quote(v.header)} was found among ${quoteAll(v.headers, ", ")}. Give ${v.flag} with another header, or with none to leave it.`,
  COLUMNS_NOT_READ: (v: Of<"read" | "ignore"> & Headers) => `${quoteAll(v.headers, ", ")} may say who is at work, and would not be read. To read one: ${v.read}. To leave them: ${v.ignore}`,
  TITLE_WITHOUT_UNIT: () => "A title is kept only with a unit. Give --map unit=HEADER.",
  ID_COLUMN_CHANGED: (v: Of<"header" | "lastTime">) => `Last time the ids were in ${quote(v.lastTime)}. If these are the same ids, give --map ${quote(`id=${v.header}`)}.`,

  // A row
  TOTAL_ROW: () => "A total is not a person, and was skipped.",
  NOTE_ROW: () => "A heading or a note is not a person, and was skipped.",
  REPEATED_ROW: (v: Counted<"otherRow">) => `The row repeats row ${v.otherRow}, and was skipped.`,
  CELLS_UNLIKE_HEADER: (v: Counted<"expected" | "cells">) => `The header has ${v.expected} cells, and this row ${v.cells}. Check its separators and quotes.`,
  CELLS_UNLIKE_ROW: (v: Counted<"otherRow" | "expected" | "cells">) => `Row ${v.otherRow} has ${v.expected} cells, and this row ${v.cells}. Check their separators and quotes.`,
  REPEATED_ID: (v: Of<"id"> & Counted<"otherRow">) => `The id ${quote(v.id)} is also in row ${v.otherRow}.`,
  TOO_MANY_POSTS: (v: Counted<"limit">) => `A person is limited to ${v.limit} posts.`,
  UNIT_DIFFERS: (v: Of<"unit" | "text"> & Counted<"otherRow">) => `The unit ${quote(v.unit)} is ${quote(v.text)} in row ${v.otherRow}.`,
  UNIT_OF_OTHER_SOURCE: (v: Of<"unit" | "source" | "text">) => `The unit code ${quote(v.unit)} is ${quote(v.text)} of the source ${v.source}. Give this unit another code, or give --map unit_code= to know units by their names.`,
  AT_WORK_AFTER_LAST_DAY: (v: Of<"text" | "day">) => `The row says ${quote(v.text)}, but its last day, ${v.day}, has passed. Correct one of the two, name a column of later first days with --map rehired=HEADER, or give --map leaves= if this column holds no last days.`,
  UNKNOWN_MANAGER: (v: Of<"text">) => `The manager ${quote(v.text)} is no id of this source and nobody's address, so the unit's head stands in.`,
  MANAGER_CYCLE: (v: Of<"id">) => `The managers above ${quote(v.id)} go round in a circle.`,
  UNIT_CLOSED: (v: Of<"unit" | "day">) => `The unit ${quote(v.unit)} was closed on ${v.day}.`,

  // A cell
  BLANK_ID: () => "The id is blank.",
  PLACEHOLDER_ID: (v: Of<"text">) => `${quote(v.text)} is a placeholder, not an id.`,
  ERROR_VALUE_ID: (v: Of<"text">) => `${quote(v.text)} is an error value, not an id.`,
  NUMERIC_IDS: () => "Ids are stored as numbers, so any zeros that a cell's format puts in front are not part of them.",
  IDENTIFIER_TOO_LONG: (v: Counted<"limit">) => `An identifier is limited to ${v.limit} characters.`,
  BROKEN_IDENTIFIER: (v: Of<"text">) => `${quote(v.text)} holds an invisible or broken character. Check --encoding.`,
  ROUNDED: (v: Of<"text">) => `${quote(v.text)} was rounded by a spreadsheet. Format the column as text, and export again.`,
  NAME_TOO_LONG: (v: Counted<"limit">) => `A name is limited to ${v.limit} characters.`,
  BROKEN_NAME: () => "The name holds a control or broken character. Check --encoding.",
  MISREAD_NAME: (v: Of<"text">) => `${quote(v.text)} may have lost a character. Save the file as UTF-8, or give --encoding.`,
  SLASH_IN_UNIT: (v: Of<"text">) => `${quote(v.text)} could be one unit's name, or a path. Give --no-unit-paths for a name, or --unit-paths.`,
  PATH_TOO_DEEP: (v: Counted<"limit">) => `A unit's path is limited to ${v.limit} levels.`,
  BAD_EMAIL: (v: Of<"text">) => `${quote(v.text)} is not one email address.`,
  BAD_PHONE: (v: Of<"text">) => `${quote(v.text)} is not one phone number, so the cell changes nothing. Write a foreign one with + and its country code.`,
  ERROR_VALUE: (v: Of<"text">) => `${quote(v.text)} is an error value, so the cell changes nothing.`,
  AMBIGUOUS_DATE: (v: Of<"text">) => `${quote(v.text)} could be read in several orders. Give --date-order dmy, mdy or ymd.`,
  BAD_DATE: (v: Of<"text">) => `${quote(v.text)} is not a date. Write it as 2027-04-01.`,
  UNLIKELY_DATE: (v: Of<"text">) => `${quote(v.text)} is not a day of the calendar, or not a likely one.`,
  EVIDENCE_AS_TYPED: () => "The cell is no day of the calendar, and is stored as it was typed.",
  EVIDENCE_MALFORMED: (v: Of<"provider">) => `The cell is malformed for ${v.provider}, so it changes nothing.`,
  BAD_FLAG: (v: Of<"header" | "text">) => `${quote(v.text)} is not a flag. ${wordFlags(v)}`,
  UNKNOWN_WORD: (v: Of<"header" | "text">) => `${quote(v.text)} does not say whether someone has left, and changes nobody's status. ${wordFlags(v)}`,
  ASSUMED_WORD: (v: Of<"header" | "text">) => `${quote(v.text)} was taken to mean that someone has left. Give --left-when ${quote(`${v.header}=${v.text}`)} if so, or --active-when.`,

  // The people
  ZEROS_LOST: (v: Of<"id" | "otherId">) => `${quote(v.id)} was imported as ${quote(v.otherId)}, with the same name. Keep the ids as text, written as they were, zeros included.`,
  SWAPPED_NAME_AND_EMAIL: swapped("name and email"),
  SWAPPED_NAME_AND_LOGIN: swapped("name and login id"),
  SWAPPED_NAME: swapped("name"),
  SWAPPED_EMAIL: swapped("email"),
  ID_REUSED: (v: Of<"id" | "text" | "was">) => `The id ${quote(v.id)} was ${quote(v.was)}, and is now ${quote(v.text)}. If it has passed to someone else, give --new-person ${quote(v.id)}. If this is the same person, give --same-person ${quote(v.id)}.`,
  ID_CLAIMED: (v: Of<"id" | "personId">) => `An external caller linked the id ${quote(v.id)} to ${v.personId}. End that link first.`,
  MATCH_NOT_ACTIVE: (v: Of<"personId" | "status">) => `This is ${v.personId}, who is ${v.status} and stays so.`,
  NAME_PART_BLANK: (v: Of<"text">) => `One part of the name is now blank, which leaves ${quote(v.text)}.`,
  SHARED_EMAIL: (v: Of<"text">) => `Several rows share ${quote(v.text)}. It was not linked to this person.`,
  SHARED_EMAIL_KEPT: (v: Of<"text">) => `Several rows share ${quote(v.text)}. It stays linked to this person, who had it before.`,
  EMAIL_HELD: emailHeld(""),
  EMAIL_CLAIMED: emailHeld(" by an external caller"),
  EMAIL_TAKEN_OVER: (v: Of<"text" | "personId">) => `${quote(v.text)} has passed to this person from ${v.personId}, who is inactive. If they are one person, merge them.`,
  EMAIL_NOT_ENDED: () => "The earlier address was not unlinked: the person is blocked, or no import linked it.",
  LOGIN_TAKEN: (v: Of<"text" | "personId">) => `The login id ${quote(v.text)} is taken by ${v.personId}, and was not bound.`,
  STAYS_BLOCKED: (v: Of<"personId">) => `${v.personId} is blocked, and stays so.`,
  STAYS_INACTIVE: (v: Of<"personId">) => `${v.personId} stays inactive: that was decided by hand.`,
  SOURCES_DISAGREE: (v: Of<"personId" | "status"> & Readonly<Record<"left" | "stays", readonly string[]>>) => `${v.personId} is ${v.status}: ${v.left.join(" and ")} says that they have left, but ${v.stays.join(" and ")} has a row that says they have not.`,
  LEAVER_NOT_MOVED: (v: Of<"personId">) => `${v.personId} was not moved: another source says that they have left.`,
  STAY_BEHIND: (v: Counted<"people">) => `Known people who stay behind in another realm: ${v.people}. --move moves them.`,
  ERASED_SKIPPED: () => "This row's person was erased, so it was skipped. Take it out of the file, or give --force.",
  ERASED_RETURNS: () => "This row's person was erased, and comes back as a new person.",

  // The run as a whole
  NO_ROWS: () => "The file has no rows, so with --complete everyone would have left. If that is right, give --force.",
  BRAKE: (v: Of<"source"> & Counted<"people" | "size">) => `This run deactivates or renames ${v.people} of the ${v.size} people of ${v.source}. If that is right, give --force.`,
  PLAN_CHANGED: () => "The file or the hub has changed since the dry run. Make another.",
};

type Code = keyof typeof MESSAGES;
type Values = Readonly<Record<string, string | number | readonly string[]>>;

export interface Problem {
  readonly message: string;
  /** A key of `MESSAGES`, or the code of a refusal. */
  readonly code: string;
  readonly values: Values;
}

export function problem<Of extends Code>(code: Of, ...given: Parameters<(typeof MESSAGES)[Of]>): Problem {
  const [values = {}] = given as [Values?];
  const { text } = values;
  const message = (MESSAGES[code] as (values: Values) => string)(values);
  return { message, code, values: typeof text === "string" ? { ...values, text: shorten(text) } : values };
}
