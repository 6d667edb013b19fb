import KeycloakAdminClient, { NetworkError } from "@keycloak/keycloak-admin-client";
import { z } from "zod";
import { type Profile, Rejection } from "../../core/ports/accounts.js";
import type { Keycloak, KeycloakUser, PartialImport, UserDefaults } from "../../core/ports/keycloak.js";
import { HubError } from "../../kernel/errors.js";
import { checked, type Environment } from "../../kernel/settings.js";

const PAGE_SIZE = 500;

const required = z.string({ error: "is not set" });
const connectionSchema = z.object({
  KEYCLOAK_URL: required.pipe(
    z.url({ protocol: /^https?$/, error: "must start with https://" }).regex(/^[^@]*$/, "must hold no password"),
  ),
  KEYCLOAK_REALM: required,
  KEYCLOAK_CLIENT_ID: required,
  KEYCLOAK_CLIENT_SECRET: required,
  KEYCLOAK_TIMEOUT_SECONDS: z.coerce.number().positive().max(3600).default(30),
});

const userShape = { id: z.string(), username: z.string(), enabled: z.boolean() };
const listedUser = z.object({ ...userShape, email: z.string().nullish(), emailVerified: z.boolean().nullish() });
/** Keeps the fields that it does not know, because an update has to send them all back. */
const wholeUser = z.looseObject(userShape);
const realmAnswer = z.object({
  defaultRole: z.object({ name: z.string() }).nullish(),
  registrationEmailAsUsername: z.boolean().nullish(),
  defaultGroups: z.array(z.string()).nullish(),
});
const requiredAction = z.object({ alias: z.string(), enabled: z.boolean(), defaultAction: z.boolean() });
const importAnswer = z.object({
  results: z.array(z.object({ action: z.string(), resourceName: z.string(), id: z.string().nullish() })),
});

/** Keycloak cannot be used at all, so the run ends. */
class KeycloakUnusable extends HubError<"KEYCLOAK_UNUSABLE"> {
  constructor(message: string) {
    super("KEYCLOAK_UNUSABLE", message);
  }
}

function statusOf(error: unknown): number | null {
  return error instanceof NetworkError ? error.response.status : null;
}

export class KeycloakAdmin implements Keycloak {
  private readonly connection: z.output<typeof connectionSchema>;
  private readonly client: KeycloakAdminClient;

  constructor(env: Environment) {
    const set = Object.keys(connectionSchema.shape).map((name) => [name, env[name]?.trim() || undefined]);
    this.connection = checked(connectionSchema, Object.fromEntries(set), "the environment");
    this.client = new KeycloakAdminClient({
      baseUrl: this.connection.KEYCLOAK_URL,
      realmName: this.connection.KEYCLOAK_REALM,
      timeout: Math.ceil(this.connection.KEYCLOAK_TIMEOUT_SECONDS * 1000),
      requestOptions: { redirect: "manual" },
    });
    // The client would renew an old token with a refresh token, which a service account does not get.
    this.client.registerTokenProvider({ getAccessToken: async () => this.client.accessToken });
  }

  /** Only an empty page ends the list, as a server may send fewer than were asked for. */
  async listUsers(): Promise<Map<string, KeycloakUser>> {
    const users = new Map<string, KeycloakUser>();
    for (let first = 0; ; ) {
      const page = await this.call("list users", z.array(listedUser), () =>
        this.client.users.find({ first, max: PAGE_SIZE, briefRepresentation: true }),
      );
      if (page.length === 0) return users;
      for (const user of page) users.set(user.id, user);
      first += page.length;
    }
  }

  findUser(id: string): Promise<KeycloakUser | null> {
    const asked = wholeUser.refine((user) => user.id === id);
    return this.call("read a user", asked.nullable(), () => this.client.users.findOne({ id }));
  }

  async setEnabled(user: KeycloakUser, enabled: boolean): Promise<void> {
    await this.call("update a user", z.unknown(), () =>
      this.client.users.update({ id: user.id }, { ...wholeUser.parse(user), enabled }),
    );
  }

  async setProfile(user: KeycloakUser, { familyName, givenName, name, email }: Profile): Promise<boolean> {
    const names = name === null ? {} : { firstName: givenName ?? "", lastName: familyName ?? "" };
    const isRenamed = Object.entries(names).some(([part, text]) => (user[part as keyof KeycloakUser] ?? "") !== text);
    const address = email !== null && email.toLowerCase() !== user.email && { email, emailVerified: true };
    if (isRenamed || address) await this.setEnabled({ ...user, ...names, ...address }, user.enabled);
    return isRenamed || Boolean(address);
  }

  async usesEmailAsUsername(): Promise<boolean> {
    return (await this.readRealm()).registrationEmailAsUsername === true;
  }

  async readDefaults(): Promise<UserDefaults> {
    const { defaultRole, defaultGroups } = await this.readRealm();
    const actions = await this.call("list required actions", z.array(requiredAction), () =>
      this.client.authenticationManagement.getRequiredActions(),
    );
    return {
      realmRoles: defaultRole ? [defaultRole.name] : [],
      groups: defaultGroups ?? [],
      requiredActions: actions.filter((action) => action.enabled && action.defaultAction).map(({ alias }) => alias),
    };
  }

  async addUsers(rep: PartialImport): Promise<Map<string, string>> {
    const { results } = await this.call("import users", importAnswer, () =>
      this.client.realms.partialImport({ realm: this.connection.KEYCLOAK_REALM, rep }),
    );
    return new Map(
      results.flatMap(({ action, resourceName, id }) => (action === "ADDED" && id ? [[resourceName, id]] : [])),
    );
  }

  private readRealm(): Promise<z.output<typeof realmAnswer>> {
    return this.call("read the realm", realmAnswer, () =>
      this.client.realms.findOne({ realm: this.connection.KEYCLOAK_REALM }),
    );
  }

  private async call<Answer>(task: string, schema: z.ZodType<Answer>, send: () => Promise<unknown>): Promise<Answer> {
    if (!this.client.accessToken) await this.signIn();
    try {
      const answer = await send().catch(async (error: unknown) => {
        if (statusOf(error) !== 401) throw error;
        await this.signIn();
        return send();
      });
      return schema.parse(answer);
    } catch (error) {
      const status = statusOf(error);
      if (status === null || ![400, 404, 409, 500].includes(status)) throw this.unusable(task, error);
      throw new Rejection(`Keycloak could not ${task} (HTTP ${status}: ${(error as Error).message}).`, status);
    }
  }

  private async signIn(): Promise<void> {
    const { KEYCLOAK_CLIENT_ID: clientId, KEYCLOAK_CLIENT_SECRET: clientSecret } = this.connection;
    try {
      await this.client.auth({ grantType: "client_credentials", clientId, clientSecret });
    } catch (error) {
      const status = statusOf(error);
      if (status === 404)
        throw new KeycloakUnusable("Keycloak has no such realm. Check KEYCLOAK_URL and KEYCLOAK_REALM.");
      if (status !== 400 && status !== 401) throw this.unusable("sign in", error);
      throw new KeycloakUnusable(
        "Keycloak refused the client. Check KEYCLOAK_CLIENT_ID and KEYCLOAK_CLIENT_SECRET, and that its service account is on.",
      );
    }
  }

  private unusable(task: string, error: unknown): KeycloakUnusable {
    if (error instanceof KeycloakUnusable) return error;
    return new KeycloakUnusable(`Cannot ${task} at Keycloak: ${this.causeOf(error)}.`);
  }

  private causeOf(error: unknown): string {
    const status = statusOf(error);
    if (status === 403) return "the client's service account needs the roles manage-users and manage-realm (HTTP 403)";
    if (status !== null) return `KEYCLOAK_URL ${status < 400 ? "redirects elsewhere" : "failed"} (HTTP ${status})`;
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    if (name === "TimeoutError") return `no answer within ${this.connection.KEYCLOAK_TIMEOUT_SECONDS} s`;
    if (name === "TypeError" && cause) return `KEYCLOAK_URL cannot be reached (${cause.code ?? cause.message})`;
    return "the answer is not Keycloak's. Check KEYCLOAK_URL";
  }
}
