// The users of a SCIM 2.0 service.
import { z } from "zod";
import type { Profile } from "../../core/ports/accounts.js";
import type { NewScimUser, ScimTarget, ScimUser, ScimUsers } from "../../core/ports/scim.js";
import { SetupError } from "../../kernel/errors.js";
import { isSuccess } from "../../kernel/outbound.js";
import type { Environment } from "../../kernel/settings.js";
import { type Answer, filterPath, listBody, type Request, ScimHttp } from "./http.js";
import type { ScimTargetSettings } from "./settings.js";
import { tokensFor } from "./token.js";

const USER_SCHEMA = "urn:ietf:params:scim:schemas:core:2.0:User";
const PATCH_SCHEMA = "urn:ietf:params:scim:api:messages:2.0:PatchOp";
const TIMEOUT_MS = 30_000;

const configBody = z.object({ patch: z.object({ supported: z.boolean() }) });
/** Keeps the fields that it does not know, because a PUT has to send them all back. */
const userBody = z.looseObject({
  id: z.union([z.string().min(1), z.int().transform(String)]),
  userName: z.string(),
  externalId: z.string().nullish(),
  active: z.union([z.boolean(), z.stringbool()]).nullish(),
  emails: z.array(z.looseObject({ value: z.string().nullish(), primary: z.unknown().optional() })).nullish(),
  meta: z.looseObject({ version: z.string().nullish() }).nullish(),
});
const pageBody = z.object({ totalResults: z.coerce.number(), Resources: z.array(userBody).nullish() });
const usersBody = listBody.transform(({ Resources }) => Resources ?? []).pipe(z.array(userBody));

interface StoredUser extends ScimUser {
  readonly resource: z.output<typeof userBody>;
  readonly version: string | undefined;
}

function userOf(resource: z.output<typeof userBody>, etag?: string | null): StoredUser {
  const { id, userName, externalId, active, emails, meta } = resource;
  return {
    id,
    username: userName,
    externalId: externalId ?? null,
    enabled: active ?? true,
    email: userName.includes("@") ? userName : (emails?.find(({ primary }) => primary) ?? emails?.[0])?.value,
    resource,
    version: etag ?? meta?.version ?? undefined,
  };
}

const isSame = (held: string | null | undefined, asked: string): boolean => held?.toLowerCase() === asked.toLowerCase();

/** Many targets require both parts of a name, so the whole stands in for a part that is not known. */
function profileOf({ username, name, familyName, givenName, email }: Omit<NewScimUser, "externalId">): {
  displayName?: string;
  name: object;
  emails?: Record<string, string | boolean>[];
} {
  const whole = name ?? username;
  return {
    ...(name !== null && { displayName: name }),
    name: { formatted: whole, familyName: familyName ?? whole, givenName: givenName ?? whole },
    ...(email !== null && { emails: [{ value: email, type: "work", primary: true }] }),
  };
}

function pathOf(id: string): string {
  return `/Users/${encodeURIComponent(id)}`;
}

class ScimClient implements ScimUsers {
  private canPatch: boolean | undefined;

  private readonly unknownFilters = new Set<string>();

  constructor(
    private readonly http: ScimHttp,
    /** Fixed attributes of every new user. */
    private readonly extras: Readonly<Record<string, unknown>>,
  ) {}

  checkUsable(): Promise<void> {
    return this.http.checkUsable();
  }

  async findUser(id: string): Promise<StoredUser | null> {
    // In a URL these would name something else, however they are encoded.
    if (id === "." || id === "..") return null;
    const answer = await this.http.send({ method: "GET", path: pathOf(id) });
    if (answer.status === 404) return this.http.checkUsable().then(() => null);
    const user = userOf(await this.read("read a user", userBody, answer), answer.headers.get("etag"));
    if (user.id === id) return user;
    throw this.http.mismatch("read a user", "another user");
  }

  async findByUsername(username: string): Promise<ScimUser[]> {
    return (await this.search("userName", username)).filter((user) => isSame(user.username, username));
  }

  async findByExternalId(externalId: string): Promise<ScimUser[]> {
    return (await this.search("externalId", externalId)).filter((user) => user.externalId === externalId);
  }

  /** Slack knows only the second of these filters. */
  async findByEmail(email: string): Promise<ScimUser[]> {
    for (const attribute of ["emails.value", "email"]) {
      const users = (await this.search(attribute, email)).filter((user) => isSame(user.email, email));
      if (users.length > 0) return users;
    }
    return [];
  }

  async create(wanted: NewScimUser): Promise<ScimUser> {
    const { externalId, username, email } = wanted;
    const schemas = [USER_SCHEMA, ...Object.keys(this.extras).filter((key) => key.startsWith("urn:"))];
    const body = { ...this.extras, schemas, externalId, userName: username, active: true, ...profileOf(wanted) };
    const answer = await this.http.send({ method: "POST", path: "/Users", body });
    const user = userOf(await this.read("create the user", userBody, answer));
    // Slack makes a handle of its own out of an address.
    const isNamed = isSame(user.username, username) || (email !== null && isSame(user.email, email));
    if (isNamed && (user.externalId || externalId) === externalId) return user;
    throw this.http.mismatch("create the user", "another user");
  }

  async listUsers(): Promise<ScimUser[]> {
    const users = new Map<string, ScimUser>();
    for (let count = -1; users.size > count; ) {
      count = users.size;
      const answer = await this.http.send({ method: "GET", path: `/Users?startIndex=${count + 1}&count=200` });
      const { totalResults = 0, Resources } = await this.read("list the users", pageBody, answer);
      for (const resource of Resources ?? []) users.set(resource.id, userOf(resource));
      if (users.size === count && count < totalResults)
        throw this.http.mismatch("list the users", "fewer than it counts");
    }
    return [...users.values()];
  }

  setEnabled(user: StoredUser, active: boolean): Promise<void> {
    return this.replace(user, { active });
  }

  /** The user's other addresses stay, and so does its userName. */
  async setProfile(user: StoredUser, profile: Profile): Promise<boolean> {
    const { displayName, name, emails } = profileOf({ ...profile, username: user.username });
    const held = user.resource.emails ?? [];
    const main = held.find(({ primary }) => primary) ?? held[0];
    const changes = {
      ...(displayName !== undefined && displayName !== user.resource.displayName && { displayName, name }),
      ...(emails &&
        !isSame(main?.value, profile.email ?? "") && {
          emails: [...emails, ...held.filter((one) => one !== main && !isSame(one.value, profile.email ?? ""))],
        }),
    };
    if (Object.keys(changes).length > 0) await this.replace(user, changes);
    return Object.keys(changes).length > 0;
  }

  private async replace({ id, resource, version }: StoredUser, changes: object): Promise<void> {
    const path = pathOf(id);
    const { meta: _, ...fields } = resource;
    const put: Request = { method: "PUT", path, body: { ...fields, ...changes }, ifMatch: version };
    const body = {
      schemas: [PATCH_SCHEMA],
      Operations: Object.entries(changes).map(([path, value]) => ({ op: "replace", path, value })),
    };
    this.canPatch ??= await this.readCanPatch();
    let answer = await this.http.send(this.canPatch ? { method: "PATCH", path, body } : put);
    if (this.canPatch && (answer.status === 405 || answer.status === 501)) {
      this.canPatch = false;
      answer = await this.http.send(put);
    }
    if (!isSuccess(answer)) throw await this.http.rejection("update the user", answer);
    // An answer need not hold the user.
    if ((userBody.safeParse(answer.body).data?.id ?? id) !== id)
      throw this.http.mismatch("update the user", "another user");
  }

  /** Where the target does not say, PATCH is tried: it cannot lose a field. */
  private async readCanPatch(): Promise<boolean> {
    const { body } = await this.http.send({ method: "GET", path: "/ServiceProviderConfig" });
    return configBody.safeParse(body).data?.patch.supported ?? true;
  }

  /** A target may not know a filter, ignore it or match more loosely, so what it gives must be compared again. */
  private async search(attribute: string, value: string): Promise<ScimUser[]> {
    if (this.unknownFilters.has(attribute)) return [];
    const answer = await this.http.send({ method: "GET", path: filterPath(attribute, value) });
    if (answer.status !== 400 && answer.status !== 501)
      return (await this.read("search for a user", usersBody, answer)).map((one) => userOf(one));
    // Every target knows this one, and refuses only some values.
    if (attribute !== "userName") this.unknownFilters.add(attribute);
    return [];
  }

  private async read<Body>(task: string, schema: z.ZodType<Body>, answer: Answer): Promise<Body> {
    const parsed = schema.safeParse(answer.body);
    if (isSuccess(answer) && parsed.success) return parsed.data;
    throw await this.http.rejection(task, answer);
  }
}

export function scimTarget(settings: ScimTargetSettings, env: Environment, timeoutMs = TIMEOUT_MS): ScimTarget {
  const { service, url, token_env: tokenVariable, user_name: userName } = settings;
  const token = env[tokenVariable]?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError(`Set ${tokenVariable} to the token of the SCIM target ${service}, without "Bearer".`);
  }
  const endpoint = {
    service,
    url: url.replace(/\/+$/, ""),
    tokens: tokensFor(settings, token, timeoutMs),
    tokenVariable,
    timeoutMs,
  };
  return {
    service,
    userName,
    connect: (signal) => new ScimClient(new ScimHttp(endpoint, signal), settings.new_user ?? {}),
  };
}
