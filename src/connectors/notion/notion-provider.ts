import {
  type DirectoryRecord,
  type IdentityProvider,
  type Problem,
  ProviderError,
  type UnseenColumn,
} from "../../core/ports/provider.js";
import { type ChannelHandle, handleKey, type PhoneRegion } from "../../kernel/identifier.js";
import type { Log } from "../../kernel/log.js";
import { type Errand, NotionApi } from "./api.js";
import { claimsByHandle, claimsOf, conditionsFor, hasSpellings } from "./handles.js";
import { type Column, loosely } from "./layout.js";
import { conditionsForProject, isPageId, RelatedProjects } from "./projects.js";
import { formulaProblems, handleProblems, projectProblems } from "./row-problems.js";
import { isUncomputed, type Row, RowReader, textsOf } from "./rows.js";
import { type Schema, SchemaReader } from "./schema.js";
import type { NotionSettings } from "./settings.js";
import { Spellings } from "./spellings.js";

export interface NotionOptions {
  readonly token: string;
  /** The id or URL of a database or of a data source. */
  readonly databaseId: string;
  readonly baseUrl: string | undefined;
  readonly settings: NotionSettings;
  readonly phoneRegion: PhoneRegion;
  readonly log: Log;
}

/** No filter takes page ids, so each costs a request. Past this many, a listing is asked for instead. */
const MAX_PAGE_READS = 20;

/** A new table comes with empty rows, and a stray click adds one. */
function isBlank({ displayName, roles, projectIds, handles }: DirectoryRecord): boolean {
  return displayName === null && roles.length + projectIds.length + handles.length === 0;
}

/** People from a Notion database, one to a row. Filters only narrow: every row is compared again here. */
export class NotionProvider implements IdentityProvider {
  readonly name = "notion";
  private readonly api: NotionApi;
  private readonly schemas: SchemaReader;
  private readonly rows: RowReader;
  private readonly spellings: Spellings;
  private readonly projects: RelatedProjects;
  private readonly region: PhoneRegion;
  private readonly log: Log;

  constructor({ token, databaseId, baseUrl, settings, phoneRegion, log }: NotionOptions) {
    this.api = new NotionApi(token, baseUrl, settings.requests_per_second, settings.request_timeout_seconds * 1000);
    this.schemas = new SchemaReader(this.api, databaseId, settings.field_map);
    this.rows = new RowReader(this.api);
    this.spellings = new Spellings(this.rows, phoneRegion);
    this.projects = new RelatedProjects(this.rows);
    this.region = phoneRegion;
    this.log = log;
  }

  async resolveByChannel(handles: readonly ChannelHandle[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]> {
    if (handles.length === 0) return [];
    const errand: Errand = { lane: "lookup", signal };
    return this.withSchema(signal, async (schema) => {
      const { layout } = schema;
      const asked = [...new Map(handles.map((handle) => [handleKey(handle), handle])).values()].filter((handle) =>
        layout.channels.some(({ channel }) => channel === handle.channel),
      );
      const spelt = asked.filter(({ channel }) => hasSpellings(channel));
      const exact = asked.flatMap((handle) => (hasSpellings(handle.channel) ? [] : conditionsFor(handle, layout)));
      const located = await this.spellings.locate(errand, layout, spelt);
      const matched = await this.rows.matching(errand, layout, [...exact, ...located.conditions]);
      const rows = new Map([...located.rows, ...matched].map((row) => [row.id, row]));
      const claims = claimsByHandle(rows.values(), layout, this.region);
      const owners = handles.map((handle) => {
        const pages = (claims.get(handleKey(handle)) ?? []).map(({ row }) => row);
        if (pages.length < 2) return pages[0] ?? null;
        this.log.warn({ channel: handle.channel }, "Several Notion pages claim one handle; run `directory check`");
        return null;
      });
      return this.recordsInOrder(errand, schema, owners);
    });
  }

  async findById(personIds: readonly string[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]> {
    const ids = [...new Set(personIds.filter(isPageId))];
    if (ids.length === 0) return personIds.map(() => null);
    const errand: Errand = { lane: "lookup", signal };
    const askedAt = performance.now();
    return this.withSchema(signal, async (schema) => {
      const rows: (Row | null)[] = await (ids.length > MAX_PAGE_READS
        ? this.rows.all(errand, schema.layout)
        : Promise.all(ids.map((id) => this.rows.byId(errand, schema.layout, id))));
      // A page is just as missing when the whole database is no longer shared.
      if (rows.includes(null)) await this.schemas.usable(signal, askedAt);
      const byId = new Map(rows.map((row) => [row?.id, row]));
      const found = personIds.map((id) => byId.get(id) ?? null);
      return this.recordsInOrder(errand, schema, found);
    });
  }

  async projectMembers(projectIds: readonly string[], signal?: AbortSignal): Promise<DirectoryRecord[][]> {
    if (projectIds.length === 0) return [];
    const errand: Errand = { lane: "lookup", signal };
    const askedAt = performance.now();
    const members = new Map(projectIds.map((id): [string, DirectoryRecord[]] => [id, []]));
    const conditionsOf = async ({ layout: { projects }, related }: Schema) => {
      const ids = related && (await this.projects.ids(errand, related, () => false));
      return [...members.keys()].map((id) => (projects ? conditionsForProject(projects, id, ids) : []));
    };
    const records = await this.withSchema(signal, async (kept) => {
      let schema = kept;
      let conditions = await conditionsOf(schema);
      if (!schema.related && conditions.some((ofProject) => ofProject.length === 0)) {
        // The project may be an option newer than the schema that is kept.
        schema = await this.schemas.usable(signal, askedAt);
        conditions = await conditionsOf(schema);
      }
      return this.records(errand, schema, await this.rows.matching(errand, schema.layout, conditions.flat()));
    });
    for (const record of records) for (const id of record.projectIds) members.get(id)?.push(record);
    return projectIds.map((id) => members.get(id) ?? []);
  }

  async listAll(signal?: AbortSignal): Promise<DirectoryRecord[]> {
    const errand: Errand = { lane: "listing", signal };
    const schema = await this.schemas.usable(signal, performance.now());
    const startedAt = Date.now();
    const rows = await this.rows.all(errand, schema.layout);
    this.spellings.reset(schema.layout, rows, startedAt);
    if (schema.related) await this.projects.ids(errand, schema.related, () => false);
    return this.records(errand, schema, rows);
  }

  async check(): Promise<Problem[]> {
    const errand: Errand = { lane: "listing" };
    const problems: Problem[] = [];
    try {
      const { layout, related, findings } = await this.schemas.live(undefined);
      problems.push(...findings.map(({ where, what, fix }) => ({ where, what, fix })));
      const rows = layout.channels.length > 0 ? await this.rows.all(errand, layout) : [];
      const projects = related ? projectProblems(await this.projects.ids(errand, related, () => false)) : [];
      return [...problems, ...handleProblems(rows, layout, this.region), ...formulaProblems(rows, layout), ...projects];
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const fix =
        error.code === "Unreachable"
          ? "Check the network and Notion's status, then try again."
          : "Correct the setting or the database, then check again.";
      return [...problems, { where: "Notion", what: error.message, fix }];
    }
  }

  unseenColumns(): UnseenColumn[] {
    return this.schemas.unseenColumns();
  }

  async close(): Promise<void> {
    this.api.close();
  }

  /** A schema that was kept may be out of date, so work that Notion rejects is tried once more with the live one. */
  private async withSchema<T>(signal: AbortSignal | undefined, work: (schema: Schema) => Promise<T>): Promise<T> {
    const askedAt = performance.now();
    const schema = await this.schemas.usable(signal);
    try {
      return await work(schema);
    } catch (error) {
      if (!(error instanceof ProviderError) || error.code !== "Malformed" || schema.readAt >= askedAt) throw error;
      return work(await this.schemas.usable(signal, askedAt));
    }
  }

  private async recordsInOrder(
    errand: Errand,
    schema: Schema,
    rows: readonly (Row | null)[],
  ): Promise<(DirectoryRecord | null)[]> {
    const records = await this.records(errand, schema, [...new Set(rows.filter((row) => row !== null))]);
    const byId = new Map(records.map((record) => [record.personId, record]));
    return rows.map((row) => (row && byId.get(row.id)) ?? null);
  }

  private async records(errand: Errand, { layout, related }: Schema, rows: readonly Row[]): Promise<DirectoryRecord[]> {
    const fetchedAt = new Date();
    const records: DirectoryRecord[] = [];
    for (const row of rows) {
      const handles = claimsOf(row, layout, this.region).flatMap(({ handle }) => handle ?? []);
      const record = {
        personId: row.id,
        displayName: textsOf(row, layout.name)[0]?.trim() ?? null,
        roles: await this.list(errand, row, layout.roles),
        projectIds: await this.list(errand, row, layout.projects),
        handles: [...new Map(handles.map((handle) => [handleKey(handle), handle])).values()],
        active:
          !isUncomputed(row, layout.status) &&
          !textsOf(row, layout.status).some((value) => layout.leftValues.has(loosely(value))),
        ...(isUncomputed(row, layout.status) && { statusUnknown: true }),
        source: this.name,
        fetchedAt,
      };
      if (!isBlank(record)) records.push(record);
    }
    const pages = records.flatMap(({ projectIds }) => projectIds);
    if (related === null || pages.length === 0) return records;
    const ids = await this.projects.ids(errand, related, (kept) => pages.every((page) => kept.has(page)));
    return records.map((record) => ({
      ...record,
      projectIds: [...new Set(record.projectIds.flatMap((page) => ids.get(page) ?? []))],
    }));
  }

  private async list(errand: Errand, row: Row, column: Column | null): Promise<string[]> {
    const texts = await this.rows.wholeTexts(errand, row, column);
    const items = column?.type === "rich_text" ? texts.flatMap((text) => text.split(/[\n,、，]/)) : texts;
    return [...new Set(items.map((item) => item.trim()).filter((item) => item !== ""))];
  }
}
