import type { Caller } from "./caller.js";

/** Whoever runs a command or the server. They hold the database's credentials, so no key could limit them. */
export function operator(command: string): Caller {
  return { credentialId: "cli", actor: `cli:${command}`, scopes: ["identity:admin"], clearance: "internal" };
}
