import type { Hub } from "../hub.js";
import { pairings } from "./pairs.js";
import { type Problem, ProviderError } from "./provider.js";
import type { WikiProvider } from "./wiki/wiki-provider.js";

/** A cause reads "what is wrong; what to do". */
function problemOf(where: string, cause: string): Problem {
  const [what = cause, fix = "make the file readable"] = cause.split("; ");
  return { where, what, fix };
}

function wikiProblems({ skipped, index, folderError }: WikiProvider): Problem[] {
  const files = [...index.files.values()];
  return [
    ...(folderError ? [{ where: "the wiki folder", what: folderError, fix: "check its permissions" }] : []),
    ...[...skipped].map(([name, cause]) => problemOf(name, cause)),
    ...files.flatMap(({ name, faults }) => faults.map((cause) => problemOf(name, cause))),
    ...index.conflictsOf(files).map(({ what, files, winner }) => ({
      where: files.join(", "),
      what: `they claim one ${what}, which resolves to ${winner ? `the mirrored ${winner}` : "none of them"}`,
      fix: winner
        ? "remove it from the other files"
        : "keep it in one of them; a mirrored file is edited at its source",
    })),
  ];
}

async function upstreamProblems({ directory: { upstream } }: Hub): Promise<Problem[]> {
  try {
    return (await upstream?.check?.()) ?? [];
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const fix = error.code === "Unreachable" ? "check the network, and try again" : "correct its settings";
    return [{ where: upstream?.name ?? "", what: error.message, fix }];
  }
}

async function unjoinedPairs(hub: Hub): Promise<Problem[]> {
  const { index } = hub.directory.wiki;
  const problems: Problem[] = [];
  for await (const { record, joinedId, sharers } of pairings(hub, index)) {
    if (joinedId !== null || sharers.length === 0) continue;
    problems.push({
      where: index.byId(record.personId)?.name ?? record.personId,
      what: `it shares a handle with ${[...new Set(sharers.map((one) => one.canonicalId))].join(" and ")} in the hub, but is not joined`,
      fix: `if it is the same person, give them the link (directory, ${record.personId}) and merge their records; if not, end their link`,
    });
  }
  return problems;
}

export async function checkDirectory(hub: Hub): Promise<Problem[]> {
  return [...wikiProblems(hub.directory.wiki), ...(await upstreamProblems(hub)), ...(await unjoinedPairs(hub))];
}
