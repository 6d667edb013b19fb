// Fellegi and Sunter's model. Each finding multiplies the odds that two persons are one by m / u: how often duplicates
// show it, over how often strangers do. m is a constant here, and u follows the census.

/** A finding's m, apart from those that speak against a pair, for which it is the whole factor. */
export const WEIGHTS = {
  SAME_DIRECTORY_RECORD: 0.9,
  UNVERIFIED_DIRECTORY_HANDLE: 0.02,
  SHARED_UNVERIFIED_IDENTIFIER: 0.8,
  SIMILAR_UNVERIFIED_IDENTIFIER: 0.2,
  SAME_NAME: 0.5,
  SIMILAR_NAME: 0.45,
  NAME_MATCHES_READING: 0.3,
  NAME_WITH_MIDDLE_NAME: 0.2,
  NAME_ONE_LETTER_APART: 0.2,
  PART_OF_NAME: 0.05,
  SAME_READING: 0.05,
  SIMILAR_READING: 0.04,
  FORMER_NAME: 0.7,
  DIFFERENT_NAME: 0.03,
  DIFFERENT_READING: 0.1,
  DIFFERENT_SUFFIX: 0.001,
  DIFFERENT_UNVERIFIED_IDENTIFIER: 0.15,
  DIFFERENT_IDS_IN_ONE_SOURCE: 0.05,
} as const;

export type Reason = keyof typeof WEIGHTS;

export interface Finding {
  readonly reason: Reason;
  /** A pair is listed once its findings have 2 in all: a whole name or an identifier has 2, and a part or a detail 1. */
  readonly points: number;
  /** Once the census is loaded, where `size` is its number of records. */
  readonly factor: (size: number) => number;
}

export const ENOUGH_POINTS = 2;

/** Before any evidence, a record is taken to have this many duplicates. */
const DUPLICATES_PER_RECORD = 0.2;

/** A finding whose factor does not depend on the census. */
export function fixed(reason: Reason, factor: number = WEIGHTS[reason]): Finding {
  return { reason, points: 0, factor: () => factor };
}

/**
 * How many of the further holders of something that two persons share are strangers to them. One or two more are as
 * likely to be further duplicates, and a dozen are a crowd.
 */
export function strangersAmong(holders: number): number {
  const others = Math.max(holders - 2, 0);
  return others * Math.min(others / 10, 1);
}

/** The chance, by this model, that the two are one person. */
export function scoreOf(findings: readonly Finding[], size: number): number {
  let odds = DUPLICATES_PER_RECORD / size;
  for (const { factor } of findings) odds *= factor(size);
  return 1 / (1 + 1 / odds);
}
