import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { type NotionSettings, notionSchema } from "./connectors/notion/settings.js";
import { type ScimTargetSettings, scimTargetsSchema } from "./connectors/scim/settings.js";
import { type OidcSettings, oidcSchema } from "./core/access/oidc.js";
import type { DatabaseSettings } from "./db/database.js";
import { type Endpoint, webhooksSchema } from "./features/webhooks/settings.js";
import { SetupError } from "./kernel/errors.js";
import { isTimeZone } from "./kernel/period.js";
import { isPhoneRegion, type PhoneRegion } from "./kernel/phone.js";
import { checked, type Environment } from "./kernel/settings.js";

export const FILE_NAME = "identity-hub.toml";

const postgresUrl = z.string().regex(/^postgres(ql)?:\/\//, "must start with postgres://");

export const environmentSchema = z.object({
  HOST: z.string().default("127.0.0.1"),
  PORT: z.coerce.number().int().min(0).max(65535).default(4001),
  IDENTITY_HUB_HOME: z.string().default(".identity-hub"),
  IDENTITY_HUB_ADMIN_KEY: z
    .string()
    .regex(/^[!-~]{32,}$/, "must be 32 characters or more, in ASCII without spaces")
    .optional(),
  DATABASE_URL: postgresUrl.optional(),
  DATABASE_REPLICA_URL: postgresUrl.optional(),
  IDENTITY_HUB_KEY: z.string().optional(),
  NOTION_TOKEN: z.string().optional(),
  NOTION_DATABASE_ID: z.string().optional(),
  NOTION_BASE_URL: z.url().optional(),
  LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  OTEL_EXPORTER_OTLP_ENDPOINT: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z.string().optional(),
  OTEL_SDK_DISABLED: z.string().toLowerCase().optional(),
  OTEL_TRACES_EXPORTER: z.string().toLowerCase().default("otlp"),
});

export const fileSchema = z.strictObject({
  time_zone: z.string().refine(isTimeZone, "must be a name such as Asia/Tokyo, or UTC").default("Asia/Tokyo"),
  database: z
    .strictObject({
      pool_size: z.int().min(2).default(10),
      memory_megabytes: z.number().min(0).max(65_536).default(64),
      prepared_statements: z.boolean().default(true),
      timeout_seconds: z.number().min(0.1).max(3600).default(10),
      connect_timeout_seconds: z.number().min(0.1).max(600).default(3),
      replica_max_lag_seconds: z.number().min(0.1).max(3600).default(2),
    })
    .prefault({}),
  http: z
    .strictObject({
      cors_origins: z.array(z.url()).default([]),
      max_requests: z.int().min(2).default(2000),
      public_url: z
        .url({ protocol: /^https?$/ })
        .regex(/^[^?#@]*$/, "must have no query, fragment or user")
        .optional(),
    })
    .prefault({}),
  federation: z
    .strictObject({
      prefix: z
        .string()
        .regex(/^[A-Z][A-Za-z0-9]{0,19}$/, "must be a capital and up to 19 more letters or digits, such as Hub")
        .optional(),
      unprefixed: z.array(z.string()).default([]),
      read_only: z.boolean().default(false),
    })
    .prefault({}),
  identifiers: z
    .strictObject({
      phone_region: z.custom<PhoneRegion>(isPhoneRegion, "must be a country code such as JP").default("JP"),
    })
    .prefault({}),
  directory: z
    .strictObject({
      zone: z.enum(["internal", "external"]).default("internal"),
      timeout_seconds: z.number().positive().max(60).default(2),
      max_age_seconds: z.number().min(0).default(900),
      stranger_seconds: z.int().min(0).default(30),
      rest_seconds: z.number().min(0).default(15),
      refresh_seconds: z.int().min(0).max(86_400).optional(),
      deactivate_leavers: z.boolean().default(true),
      module: z.string().min(1).optional(),
      options: z.record(z.string(), z.unknown()).default({}),
    })
    .prefault({}),
  keycloak: z
    .strictObject({ follow: z.boolean().default(false), login_service: z.string().min(1).optional() })
    .prefault({}),
  scim_targets: scimTargetsSchema,
  webhooks: webhooksSchema,
  oidc: oidcSchema.optional(),
  notion: notionSchema.prefault({}),
});

interface NotionAccess {
  readonly token: string;
  readonly databaseId: string;
  readonly baseUrl: string | undefined;
  readonly settings: NotionSettings;
}

export interface Settings {
  /** All the variables, for provider modules. */
  readonly env: Environment;
  readonly host: string;
  readonly port: number;
  readonly home: string;
  readonly adminKey: string | null;
  /** The key that `mcp` acts under. */
  readonly mcpKey: string | null;
  readonly logLevel: z.output<typeof environmentSchema>["LOG_LEVEL"];
  readonly corsOrigins: readonly string[];
  readonly maxRequests: number;
  readonly memoryMegabytes: number;
  /** The hub's address behind a proxy, without a slash at the end. */
  readonly publicUrl: string | null;
  /** Where traces go. Null for nowhere. */
  readonly tracesUrl: string | null;
  readonly timeZone: string;
  readonly phoneRegion: PhoneRegion;
  readonly database: DatabaseSettings;
  readonly directory: z.output<typeof fileSchema>["directory"];
  readonly federation: z.output<typeof fileSchema>["federation"];
  readonly keycloak: z.output<typeof fileSchema>["keycloak"];
  readonly scimTargets: readonly ScimTargetSettings[];
  readonly webhooks: readonly Endpoint[];
  readonly oidc: OidcSettings | null;
  readonly notion: NotionAccess | null;
  /** The time between syncs in `serve`. 0 for none. */
  readonly refreshSeconds: number;
  readonly wikiFolder: string;
}

function readToml(path: string): unknown {
  try {
    return existsSync(path) ? parse(new TextDecoder().decode(readFileSync(path))) : {};
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new SetupError(`${path}, line ${error.line}: ${error.message.split("\n")[0]}.`);
  }
}

function notionAccess(env: z.output<typeof environmentSchema>, settings: NotionSettings): NotionAccess | null {
  const { NOTION_TOKEN: token, NOTION_DATABASE_ID: databaseId, NOTION_BASE_URL: baseUrl } = env;
  if (token && databaseId) return { token, databaseId, baseUrl, settings };
  if (!token && !databaseId) return null;
  throw new SetupError(
    `Notion needs ${token ? "NOTION_DATABASE_ID" : "NOTION_TOKEN"} as well. Set both variables or neither.`,
  );
}

function tracesUrl(env: z.output<typeof environmentSchema>): string | null {
  if (env.OTEL_SDK_DISABLED === "true" || !env.OTEL_TRACES_EXPORTER.includes("otlp")) return null;
  return (
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/?$/, "/v1/traces") ?? null
  );
}

/** Reads the variables and the home's `identity-hub.toml`. An empty variable counts as unset. */
export function loadSettings(environment: Environment): Settings {
  const set = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  const env = checked(environmentSchema, set, "the environment");
  if (env.DATABASE_REPLICA_URL && !env.DATABASE_URL)
    throw new SetupError("DATABASE_REPLICA_URL needs DATABASE_URL as well.");
  const home = resolve(env.IDENTITY_HUB_HOME);
  const file = checked(fileSchema, readToml(join(home, FILE_NAME)), FILE_NAME);
  return {
    env: environment,
    host: env.HOST,
    port: env.PORT,
    home,
    adminKey: env.IDENTITY_HUB_ADMIN_KEY ?? null,
    mcpKey: env.IDENTITY_HUB_KEY ?? null,
    logLevel: env.LOG_LEVEL,
    corsOrigins: file.http.cors_origins.map((url) => new URL(url).origin),
    maxRequests: file.http.max_requests,
    publicUrl: file.http.public_url === undefined ? null : new URL(file.http.public_url).href.replace(/\/$/, ""),
    tracesUrl: tracesUrl(env),
    timeZone: file.time_zone,
    phoneRegion: file.identifiers.phone_region,
    database: {
      url: env.DATABASE_URL ?? null,
      home,
      replicaUrl: env.DATABASE_REPLICA_URL ?? null,
      maxLagSeconds: file.database.replica_max_lag_seconds,
      timeoutSeconds: file.database.timeout_seconds,
      connectTimeoutSeconds: file.database.connect_timeout_seconds,
      poolSize: file.database.pool_size,
      preparedStatements: file.database.prepared_statements,
    },
    memoryMegabytes: file.database.memory_megabytes,
    directory: file.directory,
    federation: file.federation,
    keycloak: file.keycloak,
    scimTargets: file.scim_targets,
    webhooks: file.webhooks,
    oidc: file.oidc ?? null,
    notion: notionAccess(env, file.notion),
    refreshSeconds: file.directory.refresh_seconds ?? file.notion.refresh_seconds,
    wikiFolder: join(home, "shared", "wiki", "identity", "people"),
  };
}
