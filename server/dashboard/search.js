// The graphs nearest to one.
import { corpusPath, post } from "./api.js";
import { card } from "./card.js";
import { labelLegend } from "./colours.js";
import { counted, figure, h, whole } from "./dom.js";
import { filterForm } from "./filter_form.js";
import { kernelForm } from "./kernel_form.js";
import { picker } from "./picker.js";
import { examplesOf } from "./sampling.js";
import { empty, meter } from "./widgets.js";

const COUNTS = [5, 10, 15, 25, 50, 100], USUAL_COUNT = 15;

async function results(page) {
  const { query, kernel, filter, k = USUAL_COUNT } = page.state, began = performance.now();
  const reply = await page.ask(
    post(corpusPath(page.corpus.name, "search"), { query, kernel, filter, k }),
  );
  const took = Math.max(Math.round(performance.now() - began), 1);
  const cutShort = reply.complete === false &&
    h("p.notice", "Time ran out, so nearer graphs than these may have been missed.");
  if (!reply.hits.length) {
    return cutShort || empty("Nothing to compare with", "No other graph passes the filter.");
  }

  const top = reply.kernel.normalize === false && reply.hits[0].value || 1;
  const hits = reply.hits.map(({ id, value, distance }) =>
    card(page, id, {
      href: page.link("compare", { a: query, b: id }),
      footer: h(
        "div.score",
        meter(value / top),
        h("b", figure(value)),
        h("small", `distance ${figure(distance)}`),
      ),
    })
  );
  const asked = card(page, query, { footer: h("div.score", h("span.tag", "Query")) });
  asked.classList.add("query");
  return [
    h(
      "header.heading",
      h(
        "div",
        h("h2", `Nearest to ${typeof query === "string" ? `“${query}”` : "your graph"}`),
        h(
          "p.muted",
          `Searched ${counted(reply.considered, "graph")} in ${
            whole(took)
          } ms. Choose one to see why it is alike.`,
        ),
      ),
      labelLegend(page.corpus),
    ),
    cutShort,
    h("div.cards", asked, hits),
  ];
}

export async function searchView(page) {
  const examples = await examplesOf(page);
  page.note({ query: page.state.query ?? examples[0].id });
  return page.workbench("Search", "The graphs most like one that you pick, paste or edit.", [
    picker(page, "query", "Query", examples),
    kernelForm(page),
    filterForm(page, examples),
    page.option("Results", "k", COUNTS, USUAL_COUNT),
  ], () => results(page));
}
