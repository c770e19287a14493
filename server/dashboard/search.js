// The graphs nearest to one.
import { card } from "./card.js";
import { counted, figure, h, similarity } from "./dom.js";
import { rowOf } from "./fields.js";
import { askInTime, countsEdits, kernelForm, timeoutNote } from "./kernel_form.js";
import { graphList } from "./list.js";
import { picker } from "./picker.js";
import { meter } from "./widgets.js";

const COUNTS = [10, 20, 50, 100, 500, 1000], USUAL_COUNT = 20;

const COLUMNS = [
  { key: "value", title: "similarity", show: similarity },
  { key: "distance", show: (distance) => figure(distance) },
];

function noteOn(page, { complete, complete_to: sure, considered, hits }) {
  if (complete === false) {
    const proved = sure === null ? "" : ` None within ${counted(sure, "edit")} is missing.`;
    return timeoutNote(page, `Time ran out, so nearer graphs may have been missed.${proved}`);
  }
  const found = `The nearest of ${counted(considered, "graph")}. Choose one to see why.`;
  return h("p.muted", hits.length ? found : "There is no other graph to compare with.");
}

function results(page) {
  const { query, kernel, k = USUAL_COUNT } = page.state;
  let reply;
  async function* source(filter, signal) {
    reply = await askInTime(page, "search", { query, kernel, filter, k }, signal);
    yield { rows: reply.hits, note: noteOn(page, reply), warnings: reply.warnings, isLast: true };
  }
  const footer = ({ value, distance }) =>
    h(
      "div.score",
      meter(value / Math.max(reply.hits[0].value, 1)),
      countsEdits(reply.kernel)
        ? h("b", counted(distance, "edit"))
        : [h("small", "similarity"), h("b", similarity(value))],
    );
  const tag = h("div.score", h("span.tag", "Query"));
  return graphList(page, {
    source,
    footer,
    name: `${page.corpus.name}-hits`,
    columns: COLUMNS,
    kernel: () => reply.kernel,
    href: ({ id }) => page.link("compare", { a: query, b: id }),
    lead: () => card(page, rowOf(query), { footer: tag, kernel: reply.kernel }),
  });
}

export function searchView(page) {
  page.note({ query: page.state.query ?? page.examples[0].id });
  return page.workbench("Search", "Find the graphs most like yours.", [
    picker(page, "query", "Query"),
    kernelForm(page),
    page.option("Hits", "k", COUNTS, USUAL_COUNT),
  ], () => results(page));
}
