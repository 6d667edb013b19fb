import type { Feature } from "../../core/feature.js";
import { KEYCLOAK_SERVICE } from "../accounts/index.js";

export const keycloakFeature: Feature = {
  tables: {},
  signInServices: [KEYCLOAK_SERVICE],
};
