// A corpus's graphs: all of them, or its duplicates, clusters or a diverse pick.
import { listing } from "./api.js";
import { counted, h } from "./dom.js";
import { storedRows } from "./fields.js";
import { chosenGroups, groupChooser, groupList } from "./groups.js";
import { kernelForm } from "./kernel_form.js";
import { graphList } from "./list.js";

async function results(page) {
  const { corpus } = page, groups = await chosenGroups(page);
  if (groups) return groupList(page, groups);
  const source = (filter, signal) => {
    page.request = listing(corpus, { filter });
    return storedRows(corpus, filter, signal);
  };
  const table = (filter) => listing(corpus, { filter, format: "csv" });
  return graphList(page, { source, table, name: corpus.name });
}

export function browseView(page) {
  const { name, graphs } = page.corpus;
  const lead = `${counted(graphs, "graph")}. Choose one to find those like it.`;
  const measure = h("div.controls", kernelForm(page));
  const render = () => {
    measure.hidden = !["clusters", "diverse"].includes(page.state.show);
    return results(page);
  };
  return [
    h("header.heading", h("div", h("h1", name), h("p.muted", lead)), groupChooser(page, "All")),
    measure,
    page.results(render),
  ];
}
