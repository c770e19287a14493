// Any list of graphs, as cards or as a table, to find in, filter, sort and download.
import { download, save } from "./api.js";
import { card, labelKey, picture } from "./card.js";
import { classChip } from "./colours.js";
import { csvOf } from "./csv.js";
import { counted, h, inNaturalOrder, refill, whole } from "./dom.js";
import { allOf, metaKeys, metaValue, textOf, titleOf } from "./fields.js";
import { filterForm } from "./filter_form.js";
import { button, empty, problemNote, segments, showProblem, warningNote } from "./widgets.js";

const STEP = 30, MOST_SORTED = 20_000, MOST_KEPT_WHOLE = 1000, MOST_COLUMNS = 40;
const LAYOUTS = [["cards", "Cards"], ["table", "Table"]], TYPING_MILLISECONDS = 250;

/** Reads from a source no more than is wanted. */
class Rows {
  all = [];
  notes = [];
  isWhole = false;
  #reading = Promise.resolve();

  constructor(batches) {
    this.batches = batches;
  }

  read(count) {
    return this.#reading = this.#reading.then(async () => {
      while (!this.isWhole && this.all.length < count) {
        const { value = { rows: [], isLast: true } } = await this.batches.next();
        if (!this.all.length) this.notes = [value.note, warningNote(value.warnings)];
        for (const row of value.rows) {
          if (this.all.push(row) > MOST_KEPT_WHOLE && row.id !== undefined) delete row.graph;
        }
        this.isWhole = value.isLast;
      }
    });
  }
}

const isMissing = (value) => value === undefined || value === null;

/** `sort` is a column's key, after a - for falling order. Missing values come last either way. */
function sorted(rows, columns, sort = "") {
  const sign = sort.startsWith("-") ? -1 : 1;
  const column = columns.find(({ key }) => key === sort.replace(/^-/, ""));
  if (!column) return rows;
  const order = (a, b) =>
    isNaN(a) || isNaN(b) ? inNaturalOrder(textOf(a), textOf(b)) : Number(a) - Number(b);
  return rows.toSorted((...pair) => {
    const [a, b] = pair.map(column.of);
    return isMissing(a) || isMissing(b) ? +isMissing(a) - +isMissing(b) : sign * order(a, b);
  });
}

/** The id, the view's own columns, and then every field that some row has. */
function columnsOf(corpus, rows, own) {
  const member = (key, more) => ({ key, title: key, of: (row) => row[key], ...more });
  const taken = ["id", "class", "vertices", ...own.map(({ key, title }) => title ?? key)];
  const fields = [
    member("class", { show: (name) => classChip(corpus, name) }),
    ...metaKeys(rows).map((name) => ({
      key: `meta.${name}`,
      title: taken.includes(name) ? `meta.${name}` : name,
      of: (row) => metaValue(row, name),
    })),
    member("vertices"),
  ];
  return [
    member("id"),
    ...own.map((column) => member(column.key, column)),
    ...fields.filter(({ of }) => rows.some((row) => !isMissing(of(row)))),
  ];
}

function tableOf(page, rows, columns, { href, kernel }, sortBy) {
  const { sort } = page.state, shown = columns.slice(0, MOST_COLUMNS);
  const isNumeric = shown.map(({ of }) => rows.some((row) => typeof of(row) === "number"));
  const heading = ({ key, title }, i) =>
    h(
      isNumeric[i] ? "th.number" : "th",
      { "aria-sort": sort === key ? "ascending" : sort === `-${key}` && "descending" },
      button(title, () => sortBy(sort === key ? `-${key}` : key)),
    );
  const cell = (row) => ({ key, of, show }, i) => {
    const value = of(row);
    if (key === "id") return h("td", h("a", { href: href(row), title: row.id }, titleOf(row)));
    const content = isMissing(value) ? "" : (show ?? textOf)(value, row);
    return h(isNumeric[i] ? "td.number" : "td", { title: textOf(value) }, content);
  };
  const lines = rows.map((row) =>
    h("tr", h("td", picture(page, row, { kernel })), shown.map(cell(row)))
  );
  const head = h("thead", h("tr", h("td"), shown.map(heading)));
  return h("div.panel.sideways", h("table.graphs", head, h("tbody", lines)));
}

/** Unless they are sorted some other way, rows that have a `heading` stand under it. */
function cardsOf(page, rows, { href, kernel, footer, omit, lead }) {
  return h(
    "div.cards",
    lead?.(),
    rows.map((row, i) => [
      !page.state.sort && row.heading !== rows[i - 1]?.heading && h("h3", row.heading),
      card(page, row, { href: href(row), kernel, omit, footer: footer?.(row) }),
    ]),
  );
}

/**
 * The address keeps the list's `layout`, `sort`, `find` and filter.
 *
 * - source(filter, signal) yields batches of { rows, isLast }. The first may add a `note` to show
 *   and `warnings`. fields.js defines a row, and has sources for stored graphs.
 * - `name` names the download.
 * - `columns` are the view's own: { key, title, show(value, row) } for a member of the rows.
 * - footer(row) goes on a card, in place of the field `omit`, and lead() before the first card.
 * - href(row) is where a row leads. By default that is a search for it.
 * - kernel() gives the kernel, if drawings are to leave out what it ignores.
 * - table(filter) is a request for the same rows as CSV, if the server has one.
 * - `filterKey` is the filter's key in the address.
 */
export function graphList(page, options) {
  const { source, name, columns: own = [], table, filterKey = "filter" } = options;
  const { corpus, state } = page, left = page.signal, body = h("div.results");
  const href = options.href ?? ((row) => page.link("search", { query: row.id ?? row.graph }));
  const filter = () => allOf(state[filterKey], state.find && { text: state.find });
  let rows, count, round, typing;

  const arranged = () => {
    const columns = columnsOf(corpus, rows.all, own);
    return { columns, all: sorted(rows.all, columns, state.sort) };
  };
  const content = () => {
    const { columns, all } = arranged(), some = all.slice(0, count);
    const looks = { ...options, href, kernel: options.kernel?.() };
    if (!all.length) return [rows.notes, filter() && empty("Nothing matches", "Try asking less.")];
    const isPart = state.sort && !rows.isWhole;
    return [
      rows.notes,
      isPart &&
      warningNote([`Only the first ${whole(all.length)} are sorted. A filter can narrow them.`]),
      labelKey(page, looks.kernel),
      state.layout === "table"
        ? tableOf(page, some, columns, looks, (sort) => change({ sort }))
        : cardsOf(page, some, looks),
      h(
        "div.choices",
        (all.length > count || !rows.isWhole) && button("Show more", () => show(count += STEP)),
        rows.isWhole && h("small", counted(all.length, "graph")),
      ),
    ];
  };
  async function show(wanted = count) {
    const asked = rows;
    body.ariaBusy = true;
    const shown = await rows.read(state.sort ? MOST_SORTED : wanted).then(content, problemNote);
    if (asked === rows && !left.aborted) refill(body, shown).ariaBusy = false;
  }
  function change(changes) {
    page.note(changes);
    show();
  }
  function narrow(changes) {
    if (left.aborted) return;
    page.note(changes);
    round?.abort();
    round = new AbortController();
    rows = new Rows(source(filter(), AbortSignal.any([left, round.signal])));
    show(count = STEP);
  }
  async function saveTable() {
    if (table && !state.sort) return download(table(filter()), `${name}.csv`);
    await rows.read(Infinity);
    const { columns, all } = arranged();
    const lines = all.map((row) => columns.map(({ of }) => of(row)));
    save(new Blob([csvOf([columns.map(({ title }) => title), ...lines])]), `${name}.csv`);
  }

  const find = h("input.find", {
    type: "search",
    value: state.find,
    placeholder: "Find in any field",
    "aria-label": "Find",
    oninput() {
      clearTimeout(typing);
      const text = find.value.trim() || undefined;
      typing = setTimeout(() => narrow({ find: text }), TYPING_MILLISECONDS);
    },
  });
  const tools = h(
    "div.controls",
    find,
    filterForm(page, filterKey, narrow),
    segments("Layout", LAYOUTS, state.layout ?? "cards", (layout) => change({ layout })),
    button("Download CSV", () => saveTable().catch(showProblem)),
  );
  narrow({});
  return h("div.list.stacked", tools, body);
}
