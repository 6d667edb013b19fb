import { z } from "zod";
import type { UploadFlags } from "../../features/import/index.js";
import { Refusal } from "../../kernel/errors.js";
import { getDay } from "../../kernel/period.js";
import { DATE_ORDERS } from "../../kernel/typed-day.js";

const text = z.string().regex(/^[^\0]*$/);
const once = <Value>(value: z.ZodType<Value, string>) => z.tuple([value]).transform(([only]) => only);
const one = once(text).optional();
const many = z.array(text).optional();
const yesOrNo = once(z.enum(["true", "false"]).transform((word) => word === "true")).optional();

/** Strict, because a misspelt `dryRun` would otherwise import the file. */
const OPTIONS = z.strictObject({
  source: once(text),
  realm: one,
  bond: one,
  map: many,
  evidence: many,
  attribute: many,
  ignore: many,
  headWhen: one,
  independent: yesOrNo,
  leftWhen: many,
  activeWhen: many,
  encoding: one,
  sheet: one,
  dateOrder: once(z.enum(DATE_ORDERS)).optional(),
  unitPaths: yesOrNo,
  strict: yesOrNo,
  returnLeavers: yesOrNo,
  dryRun: yesOrNo,
  complete: yesOrNo,
  effective: one,
  passBrake: yesOrNo,
  force: yesOrNo,
  move: yesOrNo,
  newPerson: many,
  samePerson: many,
  plan: one,
  fileName: one,
});

/** The query string of `POST /hub/import`. */
export function importOptions(parameters: URLSearchParams): UploadFlags {
  const given = Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));
  const { data, error } = OPTIONS.safeParse(given);
  if (data) return { ...data, effective: data.effective === undefined ? undefined : getDay(data.effective) };
  const name = error.issues[0]?.path[0];
  throw new Refusal(
    "INVALID_INPUT",
    name === undefined
      ? `The parameters are: ${Object.keys(OPTIONS.shape).join(", ")}.`
      : `The parameter ${String(name)} is missing, repeated or not valid. A yes or no is true or false.`,
  );
}
