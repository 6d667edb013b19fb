import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const TOKEN = "ntn_stand_in";
const CHANNELS = { discord: "Discord ID", line: "Line ID", telegram: "Telegram ID", email: "Email" };
const TEXT = ["title", "rich_text", "email", "phone_number", "url"];
const CODES = {
  400: "validation_error",
  401: "unauthorized",
  403: "restricted_resource",
  404: "object_not_found",
  429: "rate_limited",
  500: "internal_server_error",
  503: "service_unavailable",
  529: "service_overload",
};

export const COLUMNS = {
  Name: "title",
  Roles: "multi_select",
  Projects: "multi_select",
  "Discord ID": "rich_text",
  "Line ID": "rich_text",
  "Telegram ID": "rich_text",
  Email: "email",
  Status: "select",
};

function refuse(status, message = "Refused.") {
  throw Object.assign(new Error(message), { status });
}

const minute = (time = Date.now()) => new Date(Math.floor(time / 60_000) * 60_000).toISOString();
const propertyId = (name) => encodeURIComponent(`:${Buffer.from(name).toString("hex")}`);
const dashed = (id) => id.replace(/^(\w{8})(\w{4})(\w{4})(\w{4})(\w{12})$/, "$1-$2-$3-$4-$5");
const newSource = (columns) => ({ id: randomUUID(), columns, rows: new Map(), options: {}, shared: true });

function cell(name, type, value) {
  const shaped = (content, more = {}) => ({ id: propertyId(name), type, [type]: content, ...more });
  if (type === "title" || type === "rich_text") {
    // Formatting splits a text into segments.
    const parts = [[...(value ?? "")].slice(0, 2).join(""), [...(value ?? "")].slice(2).join("")].filter(Boolean);
    return shaped(parts.map((content) => ({ type: "text", text: { content }, plain_text: content })));
  }
  if (type === "select" || type === "status") return shaped(value ? { name: value } : null);
  if (type === "multi_select") return shaped((value ?? []).map((option) => ({ name: option })));
  if (type === "checkbox") return shaped(value ?? false);
  if (type !== "relation") return shaped(value ?? null);
  const ids = value ?? [];
  return shaped(
    ids.slice(0, 25).map((id) => ({ id })),
    { has_more: ids.length > 25 },
  );
}

function page(source, row, wanted = []) {
  const columns = Object.entries(source.columns).filter(
    ([name]) => wanted.length === 0 || wanted.includes(name) || wanted.includes(decodeURIComponent(propertyId(name))),
  );
  return {
    object: "page",
    id: row.id,
    url: `https://notion.invalid/${row.id}`,
    created_time: row.created_time,
    last_edited_time: row.last_edited_time,
    parent: { type: "data_source_id", data_source_id: source.id },
    in_trash: row.trashed,
    archived: row.trashed,
    is_archived: false,
    properties: Object.fromEntries(columns.map(([name, type]) => [name, cell(name, type, row.cells[name])])),
  };
}

/** A filter as a test on rows. What Notion is known or reported to refuse is a 400. */
function compile(source, filter, fold, depth = 0) {
  const group = filter.and ?? filter.or;
  if (group) {
    if (depth === 2 || group.length > 100) refuse(400, "The filter is too deep or too long.");
    const tests = group.map((part) => compile(source, part, fold, depth + 1));
    return (row) => tests[filter.and ? "every" : "some"]((test) => test(row));
  }
  if (filter.timestamp) {
    const since = Date.parse(filter[filter.timestamp]?.on_or_after);
    if (filter.property || Number.isNaN(since)) refuse(400, "Bad timestamp filter.");
    return (row) => Date.parse(row[filter.timestamp]) >= since;
  }
  const name = filter.property;
  const type = source.columns[name];
  if (!filter[type] || Object.keys(filter).length !== 2) refuse(400, "The filter does not fit the property.");
  const [[operator, value]] = Object.entries(filter[type]);
  if (typeof value !== (type === "number" ? "number" : "string") || value.length > 2000) refuse(400, "Bad value.");
  if (type.endsWith("select") && !source.options[name]?.has(value)) refuse(400, `No option ${value}.`);
  if (type === "relation" && !/^[0-9a-f-]{36}$/.test(dashed(value))) refuse(400, "Not a page id.");
  const text = (row) => fold(row.cells[name] ?? "");
  if (TEXT.includes(type) && operator === "equals") return (row) => text(row) === fold(value);
  if (TEXT.includes(type) && operator === "contains") return (row) => text(row).includes(fold(value));
  if (["number", "select"].includes(type) && operator === "equals") return (row) => row.cells[name] === value;
  if (["multi_select", "relation"].includes(type) && operator === "contains") {
    return (row) => (row.cells[name] ?? []).includes(value);
  }
  return refuse(400, "The operator does not fit the property.");
}

function list(items, cursor, size) {
  if (cursor != null && !/^after-\d+$/.test(cursor)) refuse(400, "Bad cursor.");
  const start = Number(cursor?.slice(6) ?? 0);
  const more = start + size < items.length;
  const results = items.slice(start, start + size);
  return { object: "list", results, has_more: more, next_cursor: more ? `after-${start + size}` : null };
}

/**
 * A strict stand-in for Notion's API on loopback. `columns` maps names to types; a relation leads to `notion.related`.
 * Fields are a person's, or `cells` by column name; `at` dates the row. `fault` lasts for `faultCount` requests.
 */
export async function startNotion({ caseSensitive = true, columns = COLUMNS, cap = 10_000 } = {}) {
  const fold = (text) => (caseSensitive ? text : text.toLowerCase());
  const databaseId = randomUUID();
  const people = newSource({ ...columns });
  const related = newSource({ Name: "title", Code: "rich_text" });
  const sources = [people, related];

  function write(source, row, { name, roles, projects, handles, active, cells, at }) {
    const status = active === undefined ? undefined : active ? "Active" : "Left";
    const given = { Name: name, Roles: roles, Projects: projects, Status: status, ...cells };
    for (const [channel, column] of handles ? Object.entries(CHANNELS) : []) given[column] ??= handles[channel] ?? null;
    for (const [column, value] of Object.entries(given)) {
      if (value === undefined) continue;
      row.cells[column] = value;
      source.options[column] ??= new Set();
      for (const option of [value ?? []].flat()) source.options[column].add(option);
    }
    row.last_edited_time = minute(at);
    source.rows.set(row.id, row);
    return row.id;
  }

  const insert = (source, fields) =>
    write(source, { id: randomUUID(), created_time: minute(fields.at), trashed: false, cells: {} }, fields);
  const sourceOf = (test) => sources.find((source) => source.shared && test(source)) ?? refuse(404);

  function schema(source) {
    const properties = Object.entries(source.columns).map(([name, type]) => {
      const options = [...(source.options[name] ?? [])].map((option) => ({ name: option }));
      const detail =
        type === "relation" ? { data_source_id: related.id } : /select|status/.test(type) ? { options } : {};
      return [name, { id: propertyId(name), name, type, [type]: detail }];
    });
    return { object: "data_source", id: source.id, title: [], properties: Object.fromEntries(properties) };
  }

  function query(source, { filter, sorts, start_cursor, page_size = 100, ...others }, wanted) {
    if (Object.keys(others).length > 0 || page_size > 100) refuse(400, "Unknown or oversized parameter.");
    const test = filter ? compile(source, filter, fold) : () => true;
    const rows = [...source.rows.values()].filter((row) => !row.trashed && test(row));
    if (sorts?.[0]?.timestamp === "created_time") rows.sort((a, b) => a.created_time.localeCompare(b.created_time));
    else rows.reverse();
    const answer = list(rows.slice(0, cap), start_cursor, page_size);
    const cut = rows.length > cap && !answer.has_more;
    return {
      ...answer,
      type: "page_or_data_source",
      page_or_data_source: {},
      results: answer.results.map((row) => page(source, row, wanted)),
      ...(cut && { request_status: { type: "incomplete", incomplete_reason: "query_result_limit_reached" } }),
    };
  }

  function route(method, url, body) {
    const [, version, kind, rawId, part, property] = url.pathname.split("/");
    const id = dashed(rawId ?? "");
    if (version !== "v1" || !/^[0-9a-f-]{36}$/.test(id)) refuse(400, "Bad path.");
    const call = `${method} ${kind} ${part ?? ""}`.trim();
    if (call === "GET databases") {
      sourceOf((source) => source === people && id === databaseId);
      return {
        object: "database",
        id,
        title: [],
        data_sources: notion.dataSourceIds.map((each) => ({ id: each, name: "People" })),
      };
    }
    const source = sourceOf((each) => (kind === "pages" ? each.rows.has(id) : each.id === id));
    if (call === "GET data_sources") return schema(source);
    if (call === "POST data_sources query") return query(source, body, url.searchParams.getAll("filter_properties"));
    if (call === "GET pages") return page(source, source.rows.get(id));
    const name = Object.keys(source.columns).find((each) => propertyId(each) === property);
    if (call !== "GET pages properties" || source.columns[name] !== "relation") refuse(400, "Bad path.");
    const items = source.rows
      .get(id)
      .cells[name].map((each) => ({ object: "property_item", type: "relation", relation: { id: each } }));
    return { ...list(items, url.searchParams.get("start_cursor"), 25), type: "property_item" };
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    notion.requestCount++;
    if (url.pathname.endsWith("/query")) notion.queryCount++;
    const fault = notion.fault !== null && notion.faultCount-- > 0 ? notion.fault : null;
    if (fault === "hang") return;
    if (fault === "html")
      return void response.writeHead(200, { "content-type": "text/html" }).end("<html>Back soon</html>");
    const send = (status, body, headers = {}) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    try {
      const body = Number(request.headers["content-length"]) > 0 ? await json(request) : {};
      if (fault) refuse(fault);
      if (request.headers.authorization !== `Bearer ${TOKEN}`) refuse(401);
      if (!(request.headers["notion-version"] >= "2025-09-03")) refuse(400, "Data sources need a newer version.");
      send(200, route(request.method, url, body));
    } catch ({ status = 500, message }) {
      const headers = status === 429 || status === 529 ? { "retry-after": String(notion.retryAfter) } : {};
      send(status, { object: "error", status, code: CODES[status], message }, headers);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const notion = {
    env: {
      NOTION_TOKEN: TOKEN,
      NOTION_DATABASE_ID: databaseId,
      NOTION_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    },
    people,
    related,
    dataSourceIds: [people.id],
    queryCount: 0,
    requestCount: 0,
    fault: null,
    faultCount: Number.POSITIVE_INFINITY,
    retryAfter: 1,
    add: (fields) => insert(people, fields),
    addProject: (code) => insert(related, { cells: { Name: "A project", Code: code } }),
    /** Changes the fields that are given; `handles` replaces all four. */
    edit: (id, fields) => write(people, people.rows.get(id), fields),
    remove(id) {
      people.rows.get(id).trashed = true;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  return notion;
}
