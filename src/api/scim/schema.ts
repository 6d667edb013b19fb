// The attributes of RFC 7643 that the server knows. Discovery, checking, filters and PATCH all read these.
import { ENTERPRISE, type Kind } from "../../features/scim/index.js";

/** What is left out has the RFC's default. */
export interface Attribute {
  readonly name: string;
  readonly type?: "string" | "boolean" | "complex" | "reference" | "binary" | "dateTime";
  readonly multiValued?: boolean;
  readonly required?: boolean;
  readonly caseExact?: boolean;
  readonly mutability?: "readOnly" | "writeOnly" | "immutable";
  readonly returned?: "never";
  readonly uniqueness?: "server";
  readonly referenceTypes?: readonly string[];
  readonly subAttributes?: readonly Attribute[];
}

export interface Schema {
  readonly id: string;
  readonly name: string;
  readonly attributes: readonly Attribute[];
}

export interface ResourceType {
  readonly kind: Kind;
  readonly endpoint: string;
  readonly schema: Schema;
  readonly extensions: readonly Schema[];
  /** The whole resource as one complex attribute, in which each extension is another, named by its URN. */
  readonly root: Attribute;
}

const strings = (names: string): Attribute[] => names.split(" ").map((name) => ({ name }));
const complex = (name: string, subAttributes: readonly Attribute[], more: Partial<Attribute> = {}): Attribute => ({
  name,
  type: "complex",
  subAttributes,
  ...more,
});
const PRIMARY: Attribute = { name: "primary", type: "boolean" };
const list = (name: string, value: Partial<Attribute> = {}): Attribute =>
  complex(name, [{ name: "value", ...value }, ...strings("display type"), PRIMARY], { multiValued: true });
const EXTERNAL = { type: "reference", referenceTypes: ["external"] } as const;
const USER_REF: Attribute = { name: "$ref", type: "reference", referenceTypes: ["User"] };

const COMMON: readonly Attribute[] = [
  { name: "schemas", multiValued: true, mutability: "readOnly" },
  { name: "id", caseExact: true, mutability: "readOnly" },
  { name: "externalId", caseExact: true },
  complex(
    "meta",
    [
      ...strings("resourceType location version"),
      { name: "created", type: "dateTime" },
      { name: "lastModified", type: "dateTime" },
    ],
    { mutability: "readOnly" },
  ),
];

const USER: Schema = {
  id: "urn:ietf:params:scim:schemas:core:2.0:User",
  name: "User",
  attributes: [
    { name: "userName", required: true, uniqueness: "server" },
    complex("name", strings("formatted familyName givenName middleName honorificPrefix honorificSuffix")),
    ...strings("displayName nickName title userType preferredLanguage locale timezone"),
    { name: "profileUrl", ...EXTERNAL },
    { name: "active", type: "boolean" },
    { name: "password", mutability: "writeOnly", returned: "never" },
    ...["emails", "phoneNumbers", "ims", "entitlements", "roles"].map((name) => list(name)),
    list("photos", EXTERNAL),
    list("x509Certificates", { type: "binary", caseExact: true }),
    complex("addresses", [...strings("formatted streetAddress locality region postalCode country type"), PRIMARY], {
      multiValued: true,
    }),
    complex("groups", [{ name: "value", mutability: "readOnly" }], {
      multiValued: true,
      mutability: "readOnly",
      returned: "never",
    }),
  ],
};

const ENTERPRISE_USER: Schema = {
  id: ENTERPRISE,
  name: "EnterpriseUser",
  attributes: [
    ...strings("employeeNumber costCenter organization division department"),
    // The manager's name is not kept, as their erasure could not reach it here.
    complex("manager", [
      { name: "value" },
      USER_REF,
      { name: "displayName", mutability: "readOnly", returned: "never" },
    ]),
  ],
};

export const MEMBERS = complex(
  "members",
  [{ name: "value", caseExact: true }, USER_REF, { name: "type" }].map((one) => ({ ...one, mutability: "immutable" })),
  { multiValued: true },
);

const GROUP: Schema = {
  id: "urn:ietf:params:scim:schemas:core:2.0:Group",
  name: "Group",
  attributes: [{ name: "displayName", required: true, uniqueness: "server" }, MEMBERS],
};

function resourceType(kind: Kind, schema: Schema, extensions: readonly Schema[]): ResourceType {
  const root = complex(schema.name, [
    ...COMMON,
    ...schema.attributes,
    ...extensions.map(({ id, attributes }) => complex(id, attributes)),
  ]);
  return { kind, endpoint: `/${schema.name}s`, schema, extensions, root };
}

export const RESOURCE_TYPES = [resourceType("user", USER, [ENTERPRISE_USER]), resourceType("group", GROUP, [])];

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function subAttribute(parent: Attribute | undefined, name: string): Attribute | undefined {
  return parent?.subAttributes?.find((one) => sameName(one.name, name));
}
