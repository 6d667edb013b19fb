// These types are published, so they name nothing of the hub's insides.
import type { Scope } from "../../core/access/caller.js";

export interface TestPerson {
  readonly displayName?: string;
  readonly nameReading?: string;
  /** `village-a` unless given. */
  readonly realmKey?: string;
  /** `linked` unless given. */
  readonly bondCode?: string;
  readonly status?: "ACTIVE" | "INACTIVE" | "BLOCKED";
  /** Verified unless they say otherwise. */
  readonly links?: readonly { readonly provider: string; readonly externalId: string; readonly verified?: boolean }[];
  readonly services?: readonly { readonly service: string; readonly serviceUid: string }[];
  /** These two come from the directory, so the person gets a record there. */
  readonly roles?: readonly string[];
  readonly projectIds?: readonly string[];
  /** The first is primary. A unit is made by its path, such as `Sales/East`, which is also its code. */
  readonly posts?: readonly { readonly unit: string; readonly title?: string; readonly head?: boolean }[];
  readonly attributes?: Readonly<Record<string, string>>;
}

export interface TestKey {
  readonly scopes: readonly Scope[];
  /** `internal` unless given. */
  readonly clearance?: "internal" | "external";
  readonly realmKeys?: readonly string[];
}

export interface TestHubOptions<Label extends string> {
  /** Each under a label of your own. */
  readonly people?: Readonly<Record<Label, TestPerson>>;
  /** A folder of wiki files, for roles, projects and `dir:` ids. It is copied. */
  readonly wiki?: string | URL;
  /** The text of `identity-hub.toml`. */
  readonly settings?: string;
  /** In place of `Date.now`, for days and scheduled changes. */
  readonly now?: () => number;
}

export interface TestHub<Label extends string = string> {
  /** The base URL, on loopback. */
  readonly url: string;
  readonly adminKey: string;
  /** Each person's id, by label. */
  readonly ids: Readonly<Record<Label, string>>;
  createKey(key: TestKey): Promise<string>;
  /** A token that signs this person in. It has no scope and external clearance unless given. Not with an `[oidc]` of your own. */
  createToken(label: Label, rights?: Partial<Pick<TestKey, "scopes" | "clearance">>): Promise<string>;
  /** Stops the hub and removes its data. */
  close(): Promise<void>;
}
