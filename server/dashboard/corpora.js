// Every corpus at a glance, and the way to add one.
import { call, corpusPath } from "./api.js";
import { classColours, commonestFirst, labelColours, legend } from "./colours.js";
import { counted, h, inNaturalOrder, whole } from "./dom.js";
import { address, goTo } from "./page.js";
import { uploader } from "./upload.js";
import { button, confirmedDelete, stats } from "./widgets.js";

function shares(title, entries, total, colourOf) {
  if (!total) return h("div.shares", h("h3", title), h("small", "None"));
  const parts = entries.slice(0, 40).map(([name, count]) =>
    h("i", { style: { flexGrow: count, background: colourOf(name) } })
  );
  return h("div.shares", h("h3", title), h("div.stack", parts), legend(entries, colourOf, total));
}

async function remove({ name, graphs }) {
  const consequence = `Its ${counted(graphs, "graph")} and its models go with it.`;
  if (
    await confirmedDelete(
      name,
      consequence,
      () => call({ method: "DELETE", path: corpusPath(name) }),
    )
  ) goTo("#/");
}

function summary(corpus) {
  const link = (view) => address(view, { corpus: corpus.name });
  const classes = Object.entries(corpus.classes).sort((a, b) => inNaturalOrder(a[0], b[0]));
  return h(
    "article.panel.corpus",
    h(
      "header",
      h("h2", h("a", { href: link("browse") }, corpus.name)),
      !corpus.automatic && h("span.tag", { title: "Default kernel" }, corpus.kernel.name),
      button("Delete", () => remove(corpus), ".quiet"),
    ),
    stats([
      ["Graphs", whole(corpus.graphs)],
      ["Vertices", whole(corpus.vertices)],
      ["Edges", whole(corpus.edges)],
      ["Sizes", `${whole(corpus.smallest)}–${whole(corpus.largest)}`],
    ]),
    shares("Labels", commonestFirst(corpus.labels), corpus.label_count, labelColours(corpus)),
    shares("Classes", classes, corpus.class_count, classColours(corpus)),
    h(
      "footer",
      ["Browse", "Search", "Map"].map((text) =>
        h("a.button", { href: link(text.toLowerCase()) }, text)
      ),
    ),
  );
}

const WELCOME = [
  "How alike are your graphs?",
  "Upload some, or start with the sample. Then search them, see why two are alike, and train a classifier.",
];
const USUAL = ["Corpora", "Each is a set of graphs to search, compare and learn from."];

export function corporaView(page) {
  const [title, lead] = page.corpora.length ? USUAL : WELCOME;
  return h(
    "div.home",
    h("header", h("h1", title), h("p.muted", lead)),
    uploader(page),
    h("div.corpora", page.corpora.map(summary)),
  );
}
