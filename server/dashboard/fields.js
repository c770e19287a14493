// What a graph says about itself besides its structure, and how to fetch that for many graphs.
// A row is { id, class, meta }, with `graph` if the structure is at hand, and whatever a view adds.
import { call, listing, send } from "./api.js";
import { parseCsv } from "./csv.js";
import { figure } from "./dom.js";

const PAGE_SIZES = [100, 1000], MOST_ID_CHARACTERS = 4000;

/** The ids that the server gives to graphs that came without one. */
export const isMadeUp = (id) => /^(auto-\d+|[0-9a-f]{16}(#\d+)?)$/.test(id);
export const isNameKey = (key) => /name|title/i.test(key);

export function titleOf({ id = undefined, meta = null }) {
  if (id === undefined) return "Your graph";
  const named = Object.entries(meta ?? {}).find(([key, value]) => isNameKey(key) && value);
  return isMadeUp(id) && named ? String(named[1]) : id;
}

/** A reference is a stored graph's id, or a graph written out. */
export const rowOf = (reference) =>
  typeof reference === "string" ? { id: reference } : { meta: reference.meta, graph: reference };
export const referenceOf = (row) => row.id ?? row.graph;

export const storedRow = (graph) => ({
  id: graph.id,
  class: graph.class,
  meta: graph.meta,
  vertices: graph.nodes.length,
  graph,
});

export const isSmilesKey = (key) => /smiles/i.test(key);

/** In the order in which they are met, but with SMILES last, since those are long. */
export const metaKeys = (rows) =>
  [...new Set(rows.flatMap(({ meta }) => Object.keys(meta ?? {})))]
    .sort((a, b) => +isSmilesKey(a) - +isSmilesKey(b));
export const metaValue = ({ meta }, key) => meta && Object.hasOwn(meta, key) ? meta[key] : null;

/** A field as `filter` names it, for people. */
export const fieldTitle = (field) => field.replace(/^meta\./, "");

/** A whole number may be a year or a code, so it gets no commas. */
export function textOf(value) {
  if (value === undefined || value === null) return "";
  if (typeof value === "object") return JSON.stringify(value);
  return typeof value === "number" && !Number.isSafeInteger(value) ? figure(value, 6) : `${value}`;
}

/** What a row has under `class`, `meta.KEY` or a longer path. */
export function valueAt(row, field) {
  if (field === "class") return row.class ?? null;
  const key = fieldTitle(field);
  const within = (meta, step) => metaValue({ meta }, step);
  return metaValue(row, key) ?? key.split(".").reduce(within, row.meta);
}

export function allOf(...filters) {
  const given = filters.filter(Boolean);
  return given.length > 1 ? { and: given } : given[0];
}

/** A list's source: the graphs that pass the filter, in corpus order. */
export async function* storedRows(corpus, filter, signal) {
  for (let cursor = "0", limit = PAGE_SIZES[0]; cursor; limit = PAGE_SIZES[1]) {
    const reply = await call(listing(corpus, { filter, limit, cursor }), signal);
    cursor = reply.next_cursor;
    yield { rows: reply.graphs.map(storedRow), warnings: reply.warnings, isLast: !cursor };
  }
}

/** A list's source: those of these rows that pass the filter, with their stored fields added. A
 * graph that is written out has no id, and always passes. */
export async function* withFields(corpus, rows, filter, signal) {
  for (let next = 0; next < rows.length;) {
    const batch = [], stored = new Map();
    for (let room = MOST_ID_CHARACTERS; next < rows.length && room > 0; next++) {
      room -= encodeURIComponent(JSON.stringify(rows[next].id ?? "") + ",").length;
      batch.push(rows[next]);
    }
    const ids = batch.flatMap(({ id }) => id ?? []);
    const pages = ids.length ? storedRows(corpus, allOf({ id: { in: ids } }, filter), signal) : [];
    for await (const page of pages) {
      for (const row of page.rows) stored.set(row.id, row);
    }
    const passing = batch.filter(({ id }) => id === undefined || stored.has(id));
    yield {
      rows: passing.map((row) => ({ ...stored.get(row.id), ...row })),
      isLast: next === rows.length,
    };
  }
}

/** One field of each of these graphs as text, or null. A table is far smaller than a listing. */
export async function columnOf(corpus, ids, field, filter, signal) {
  const fields = field.includes(",") ? undefined : field; // Commas part the names in ?fields.
  const reply = await send(listing(corpus, { filter, fields, format: "csv" }), signal);
  const [header, ...lines] = parseCsv(await reply.text()), name = fieldTitle(field);
  const column = fields ? 1 : header.findIndex((each) => [name, `'${name}`].includes(each));
  const cells = new Map(lines.map((line) => [line[0], line[column]]));
  return ids.map((id) => (cells.get(id) ?? cells.get(`'${id}`)) || null);
}
