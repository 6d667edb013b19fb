/** An outside service whose users follow the hub's people. */
export interface Service {
  /** As bindings name it. */
  readonly key: string;
  /** As messages name it. */
  readonly title: string;
  /** Noted beside each status that the hub gives a binding by itself. */
  readonly via: string;
  /** The option or setting that chooses between login ids. */
  readonly loginOption: string;
}

/** Its accounts are never login ids, and no source has its name. */
export const KEYCLOAK_SERVICE = "keycloak";
