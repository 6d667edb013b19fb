import type { IdentityProvider, Problem } from "../../core/ports/provider.js";
import type { Wiki } from "../../core/ports/wiki.js";
import { wikiProblems } from "../directory/index.js";
import { type Finding, fault, orElse } from "./finding.js";

function faultOf({ where, what, fix }: Problem): Finding {
  return fault(`${where}: ${what}`, fix);
}

export function checkWiki(wiki: Wiki, folder: string): Finding[] {
  return orElse(wikiProblems(wiki).map(faultOf), `People in ${folder}: ${wiki.index.records().length}.`);
}

export async function checkUpstream(upstream: IdentityProvider): Promise<Finding[]> {
  // A provider with no check of its own can still show that it answers.
  if (!upstream.check) await upstream.resolveByChannel([{ channel: "email", externalId: "doctor@example.invalid" }]);
  const problems = (await upstream.check?.()) ?? [];
  return orElse(problems.map(faultOf), `${upstream.name} answers.`);
}
