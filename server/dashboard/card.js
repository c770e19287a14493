// A graph's picture with its name, class and first few fields.
import { graphOf } from "./api.js";
import { classChip, isChemistry, labelColours, labelLegend } from "./colours.js";
import { fill, h } from "./dom.js";
import { Drawing, isNative, sizeOf } from "./draw.js";
import { isSmilesKey, referenceOf, textOf, titleOf } from "./fields.js";
import { innermost } from "./seen.js";

const MOST_FIELDS = 3;

let turn = Promise.resolve();

/** Pictures are drawn one at a time, so that a page of large graphs does not hold up a click. */
function inTurn(task) {
  turn = turn.then(async () => {
    const began = performance.now();
    task();
    if (performance.now() - began > 3) await new Promise((resolve) => setTimeout(resolve));
  }).catch(reportError);
}

/** Fetches the graph unless the row has it, and passes it to `found`. */
export function picture(page, row, { kernel = null, found = null }) {
  const { corpus, signal } = page, frame = h("div.frame");
  const draw = (graph) => {
    fill(
      frame,
      new Drawing(graph, { kernel: kernel && innermost(page, kernel) }).paint(labelColours(corpus))
        .element,
    );
    found?.(graph);
  };
  Promise.resolve(row.graph ?? graphOf(corpus, referenceOf(row), signal)).then(
    (graph) => inTurn(() => signal.aborted || draw(graph)),
    ({ status }) =>
      fill(frame, h("div.undrawn", status === 404 ? "Not in the corpus" : "Could not be fetched")),
  );
  return frame;
}

/** The picture says what the SMILES does, and the title may have said the name. */
function fieldsOf(meta, title, omit) {
  const shown = Object.entries(meta ?? {})
    .filter(([key, value]) => !isSmilesKey(key) && value !== title && `meta.${key}` !== omit).slice(
      0,
      MOST_FIELDS,
    );
  return shown.map(([key, value]) => h("div", h("dt", key), h("dd", textOf(value))));
}

/** With `href`, the card is a link. `omit` is a field that the footer shows in its own way. */
export function card(page, row, { href = null, footer = null, kernel = null, omit = null } = {}) {
  const [name, about, fields] = [h("strong"), h("div.about"), h("dl.fields")];
  const describe = (graph) => {
    const title = titleOf({ id: row.id, meta: graph.meta });
    name.textContent = name.title = title;
    const size = isNative(graph) && h("small", sizeOf(graph));
    const kind = omit === "class" ? null : graph.class ?? null;
    fill(about, kind === null ? size : classChip(page.corpus, kind));
    fill(fields, fieldsOf(graph.meta, title, omit));
  };
  describe(row);
  const frame = picture(page, row, { kernel, found: describe });
  return h(href ? "a.card" : "div.card", { href }, frame, name, about, fields, footer);
}

/** What the vertices' colours mean, unless they are elements or the kernel ignores them. */
export function labelKey(page, kernel) {
  const { corpus } = page, isSeen = !kernel || innermost(page, kernel).node_labels;
  return isSeen && !isChemistry(corpus) && corpus.label_count > 1 &&
    h("div.legend", h("small", "Labels"), labelLegend(corpus));
}

/** Shows the cards of whatever is pointed at, once the pointer has rested. */
export function previewer(page, kernel, hint) {
  const element = h("div.preview", { "aria-live": "polite" }, hint && h("p.muted", hint));
  let timer;
  const show = (ids, caption) => {
    clearTimeout(timer);
    timer = setTimeout(
      () => fill(element, caption, ids.map((id) => card(page, { id }, { kernel }))),
      40,
    );
  };
  return { element, show };
}
