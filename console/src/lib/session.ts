// Who is signed in, what they may do, and the registries that every page names.
import { createContext, useContext } from "react";
import { graphql } from "../generated";
import type { CallerQuery, RegistryQuery } from "../generated/graphql";
import { bondName } from "./words";

export const CALLER = graphql(`query Caller { identityCaller { name scopes allows clearance realmKeys source } }`);

export const REGISTRY = graphql(`query Registry {
  realms { key name zone version services maxBond { code } municipality { id name } }
  bondKinds { code version strength internalOnly }
  municipalities { id version name parent { id name } }
}`);

/** `operator` is an admin with internal clearance. */
export type Need =
  | `identity:${"read" | "names" | "list" | "register" | "write" | "merge" | "bind" | "provision" | "audit" | "admin"}`
  | "operator";
export type Option = readonly [value: string, label: string];

export class Session {
  constructor(
    readonly caller: NonNullable<CallerQuery["identityCaller"]>,
    readonly registry: RegistryQuery = { realms: [], bondKinds: [], municipalities: [] },
  ) {}

  /** Whether the credential has any of these, if any are named. The hub decides: this only keeps the rest out of sight. */
  readonly may = (...needs: readonly Need[]): boolean =>
    needs.length === 0 ||
    needs.some((need) =>
      need === "operator"
        ? this.may("identity:admin") && this.caller.clearance === "INTERNAL"
        : this.caller.allows.includes(need),
    );

  readonly realmName = (key: string): string => this.registry.realms.find((realm) => realm.key === key)?.name ?? key;

  get realmOptions(): Option[] {
    return this.registry.realms.map(({ key, name }) => [key, name]);
  }

  get bondOptions(): Option[] {
    return this.registry.bondKinds
      .toSorted((a, b) => a.strength - b.strength)
      .map(({ code }) => [code, bondName(code)]);
  }

  get services(): string[] {
    return [...new Set(this.registry.realms.flatMap((realm) => realm.services))].sort();
  }
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}
