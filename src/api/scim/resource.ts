// A stored user or group as it is sent back, with the attributes that were asked for.
import type { Stored } from "../../features/scim/index.js";
import { fewEnough } from "./document.js";
import { ScimError } from "./errors.js";
import { isObject, isUrn, type Json, type Path, parsePath } from "./paths.js";
import { type ResourceType, sameName } from "./schema.js";

/** Either the only attributes to send, or those to leave out. */
export interface Selection {
  readonly only: boolean;
  readonly paths: readonly Path[];
}

export function etagOf(version: number): string {
  return `W/"${version}"`;
}

export function locationOf(base: string, { endpoint }: ResourceType, id: string): string {
  return `${base}${endpoint}/${id}`;
}

export function resourceOf(
  base: string,
  type: ResourceType,
  { id, document, version, createdAt, modifiedAt, memberIds }: Stored,
): Json {
  const members = memberIds?.map((value) => ({ value, type: "User", $ref: `${base}/Users/${value}` }));
  const location = locationOf(base, type, id);
  return {
    schemas: [type.schema.id, ...Object.keys(document).filter((name) => isUrn(name) && isObject(document[name]))],
    id,
    ...document,
    ...(members && { members }),
    meta: {
      resourceType: type.schema.name,
      created: createdAt,
      lastModified: modifiedAt,
      version: etagOf(version),
      location,
    },
  };
}

export function parseSelection(type: ResourceType, query: URLSearchParams): Selection {
  const only = Boolean(query.get("attributes"));
  const names = (query.get(only ? "attributes" : "excludedAttributes") ?? "")
    .split(",")
    .flatMap((name) => name.trim() || []);
  const paths = fewEnough(names).map((name) => {
    const path = parsePath(type, name);
    if (!path) throw new ScimError("invalidValue", "The name of an attribute to send or to leave out is malformed.");
    return path;
  });
  return { only, paths };
}

export function selects({ only, paths }: Selection, name: string): boolean {
  return only ? paths.some(([first]) => first === name) : !paths.some((path) => path.join() === name);
}

function narrowed(value: unknown, { only, paths }: Selection): unknown {
  if (paths.length === 0 || paths.some((path) => path.length === 0))
    return only === paths.length > 0 ? value : undefined;
  if (Array.isArray(value)) {
    const items = value.flatMap((item) => narrowed(item, { only, paths }) ?? []);
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(value)) return only ? undefined : value;
  const entries = Object.entries(value).flatMap(([name, held]) => {
    const kept = narrowed(held, {
      only,
      paths: paths.flatMap(([first = "", ...rest]) => (sameName(first, name) ? [rest] : [])),
    });
    return kept === undefined ? [] : [[name, kept]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** `schemas` and `id` always come back. */
export function select(resource: Json, selection: Selection): Json {
  return { schemas: resource.schemas, id: resource.id, ...(narrowed(resource, selection) as Json | undefined) };
}

export function listResponse(resources: readonly object[], totalResults = resources.length, startIndex = 1): Json {
  const schemas = ["urn:ietf:params:scim:api:messages:2.0:ListResponse"];
  return { schemas, totalResults, startIndex, itemsPerPage: resources.length, Resources: resources };
}
