import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import { KEYCLOAK_SERVICE } from "../accounts/index.js";

export const keycloakFeature: Feature = {
  tables: {},
  signInServices: [KEYCLOAK_SERVICE],
  jobs: async (hub, { keycloak }) =>
    keycloak
      ? [
          (await import("./follow.js")).followJob(
            { hub, caller: operator("keycloak") },
            keycloak.admin,
            keycloak.loginService,
          ),
        ]
      : [],
};
