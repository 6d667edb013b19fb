// Answers one SCIM request.
import type { Acting } from "../../core/hub.js";
import {
  type Addressed,
  createGroup,
  createUser,
  deleteGroup,
  deleteUser,
  editGroup,
  editUser,
  getResource,
  listResources,
  type Stored,
  type User,
  withNamesInStep,
} from "../../features/scim/index.js";
import { limits } from "../../kernel/limits.js";
import { HttpError, NO_ROUTE } from "../http/respond.js";
import { resourceTypes, schemas, serviceProviderConfig } from "./discovery.js";
import { checkResource } from "./document.js";
import { ScimError } from "./errors.js";
import { holds, keyOf, parseFilter, reads } from "./filter.js";
import { exactly, isAboutMembers, memberEdit } from "./member-steps.js";
import { applyPatch, parsePatch } from "./patch.js";
import { isObject, valueIn } from "./paths.js";
import { etagOf, listResponse, locationOf, parseSelection, resourceOf, select, selects } from "./resource.js";
import { RESOURCE_TYPES, type ResourceType, sameName } from "./schema.js";

export interface Asked {
  readonly method: string;
  /** The address of /scim/v2, and the parts of the path below it. */
  readonly base: string;
  readonly parts: readonly string[];
  readonly query: URLSearchParams;
  readonly body: unknown;
  readonly ifMatch: string | undefined;
  readonly ifNoneMatch: string | undefined;
}

export interface Answer {
  readonly status: number;
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
}

export class WrongMethod extends HttpError {
  constructor(readonly allowed: readonly string[]) {
    super(405, "BAD_REQUEST", `This route takes ${allowed.join(", ")}.`);
  }
}

const DEFAULT_COUNT = 100;

function namesVersion(header: string, version: number): boolean {
  return header.split(",").some((tag) => ["*", etagOf(version), `"${version}"`].includes(tag.trim()));
}

function integerIn(
  query: URLSearchParams,
  name: string,
  fallback: number,
  [least, most]: readonly [number, number],
): number {
  const text = query.get(name) || String(fallback);
  if (!/^-?\d+$/.test(text)) throw new ScimError("invalidValue", `${name} must be a whole number.`);
  return Math.min(Math.max(Number(text), least), most);
}

/** One page of these types' resources, each type after the one before. */
async function list(acting: Acting, types: readonly ResourceType[], { base, query }: Asked): Promise<Answer> {
  const startIndex = integerIn(query, "startIndex", 1, [1, Number.MAX_SAFE_INTEGER]);
  const count = integerIn(query, "count", DEFAULT_COUNT, [0, limits.pageSize]);
  const text = query.get("filter");
  const resources: object[] = [];
  let all = 0;
  for (const type of types) {
    const selection = parseSelection(type, query);
    // A blank filter is refused: a client that lost its value would otherwise take the first user for the match.
    const condition = text === null ? undefined : parseFilter(type, text);
    const { total, items } = await listResources(acting, type.kind, {
      filter: condition && {
        matches: (stored) => holds(condition, resourceOf(base, type, stored)),
        key: keyOf(type, condition),
        readsMembers: reads(condition, "members"),
      },
      offset: Math.max(startIndex - 1 - all, 0),
      count: count - resources.length,
      withMembers: selects(selection, "members"),
    });
    resources.push(...items.map((stored) => select(resourceOf(base, type, stored), selection)));
    all += total;
  }
  return { status: 200, body: listResponse(resources, all, startIndex) };
}

/** The same, with the parameters in the body. */
function search(acting: Acting, types: readonly ResourceType[], asked: Asked): Promise<Answer> {
  if (asked.method !== "POST") throw new WrongMethod(["POST"]);
  if (!isObject(asked.body)) throw new ScimError("invalidSyntax", "The body must be a JSON object.");
  const query = new URLSearchParams();
  for (const name of ["filter", "startIndex", "count", "attributes", "excludedAttributes"]) {
    const value = valueIn(asked.body, name);
    if (value != null)
      query.set(
        name,
        [value]
          .flat()
          .map((one) => (isObject(one) ? "{}" : one))
          .join(),
      );
  }
  return list(acting, types, { ...asked, query });
}

function isForced(query: URLSearchParams): boolean {
  return query.get("force") === "true";
}

function create(acting: Acting, type: ResourceType, { body, query }: Asked, withMembers: boolean): Promise<Stored> {
  const { document, members } = checkResource(type, body);
  if (type.kind === "user") return createUser(acting, document, isForced(query));
  return createGroup(acting, { document, ...exactly(members) }, withMembers);
}

function replace(
  acting: Acting,
  type: ResourceType,
  which: Addressed,
  { body, query }: Asked,
  withMembers: boolean,
): Promise<Stored> {
  const { document, members } = checkResource(type, body);
  if (type.kind === "user") return editUser(acting, which, () => document, isForced(query));
  return editGroup(acting, which, () => ({ document, ...exactly(members) }), withMembers);
}

function patch(
  acting: Acting,
  type: ResourceType,
  which: Addressed,
  { body, query }: Asked,
  withMembers: boolean,
): Promise<Stored> {
  const steps = parsePatch(type, body);
  if (type.kind === "user")
    return editUser(
      acting,
      which,
      (document) => withNamesInStep(document as User, applyPatch(type, document, steps) as User),
      isForced(query),
    );
  const [members, others] = [memberEdit(steps.filter(isAboutMembers)), steps.filter((step) => !isAboutMembers(step))];
  return editGroup(
    acting,
    which,
    (document) => ({ document: applyPatch(type, document, others), ...members }),
    withMembers,
  );
}

async function answerResource(acting: Acting, type: ResourceType, asked: Asked): Promise<Answer> {
  const { method, base, parts, query, ifMatch, ifNoneMatch } = asked;
  const id = parts[1];
  if (id === undefined && method === "GET") return list(acting, [type], asked);
  const selection = parseSelection(type, query);
  const withMembers = selects(selection, "members");
  const answer = (status: number, stored: Stored): Answer => ({
    status,
    body: status === 204 || status === 304 ? undefined : select(resourceOf(base, type, stored), selection),
    headers: { etag: etagOf(stored.version), location: locationOf(base, type, stored.id) },
  });
  if (id === undefined) {
    if (method !== "POST") throw new WrongMethod(["GET", "POST"]);
    return answer(201, await create(acting, type, asked, withMembers));
  }

  const which = { id, accepts: (version: number) => ifMatch === undefined || namesVersion(ifMatch, version) };
  switch (method) {
    case "GET": {
      const stored = await getResource(acting, type.kind, id, withMembers);
      return answer(namesVersion(ifNoneMatch ?? "", stored.version) ? 304 : 200, stored);
    }
    case "PUT":
      return answer(200, await replace(acting, type, which, asked, withMembers));
    case "PATCH": {
      // A large group is not sent back for the sake of one member.
      const isSilent = type.kind === "group" && selection.paths.length === 0;
      return answer(isSilent ? 204 : 200, await patch(acting, type, which, asked, withMembers && !isSilent));
    }
    case "DELETE":
      await (type.kind === "user" ? deleteUser : deleteGroup)(acting, which);
      return { status: 204 };
    default:
      throw new WrongMethod(["GET", "PUT", "PATCH", "DELETE"]);
  }
}

function discover({ base, parts: [name = "", id] }: Asked): object | undefined {
  const endpoint = name.toLowerCase();
  if (endpoint === "serviceproviderconfig" && id === undefined) return serviceProviderConfig(base);
  const all = endpoint === "schemas" ? schemas(base) : endpoint === "resourcetypes" ? resourceTypes(base) : undefined;
  return id === undefined ? all && listResponse(all) : all?.find((one) => one.id === id);
}

export async function answerScim(acting: Acting, asked: Asked): Promise<Answer> {
  const { method, parts, query } = asked;
  if (parts.length > 2) throw NO_ROUTE;
  if (/^(Me|Bulk)$/i.test(parts[0] ?? "")) throw new HttpError(501, "BAD_REQUEST", "/Me and /Bulk are not supported.");
  const type = RESOURCE_TYPES.find(({ endpoint }) => sameName(endpoint, `/${parts[0]}`));
  if (parts[type ? 1 : 0] === ".search") return search(acting, type ? [type] : RESOURCE_TYPES, asked);
  if (type) return answerResource(acting, type, asked);
  const body = discover(asked);
  if (!body) throw NO_ROUTE;
  if (method !== "GET") throw new WrongMethod(["GET"]);
  if (query.has("filter")) throw new HttpError(403, "FORBIDDEN", "This route takes no filter.");
  return { status: 200, body };
}
