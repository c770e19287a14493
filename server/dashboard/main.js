// The shell: the bar at the top, and the view that the address names.
import { call, get } from "./api.js";
import { browseView } from "./browse.js";
import { classifyView } from "./classify.js";
import { isDark } from "./colours.js";
import { compareView } from "./compare.js";
import { corporaView } from "./corpora.js";
import { showCurl } from "./curl.js";
import { fill, h } from "./dom.js";
import { mapView } from "./map.js";
import { matrixView } from "./matrix.js";
import { address, currentAddress, Page } from "./page.js";
import { referenceView } from "./reference.js";
import { examplesOf } from "./sampling.js";
import { searchView } from "./search.js";
import { acceptDrops } from "./upload.js";
import { button, empty, problemNote } from "./widgets.js";

const VIEWS = [
  { name: "", title: "Corpora", show: corporaView },
  { name: "browse", title: "Browse", show: browseView, needsGraphs: true },
  { name: "search", title: "Search", show: searchView, needsGraphs: true },
  { name: "compare", title: "Compare", show: compareView, needsGraphs: true },
  { name: "matrix", title: "Matrix", show: matrixView, needsGraphs: true },
  { name: "map", title: "Map", show: mapView, needsGraphs: true },
  { name: "classify", title: "Classify", show: classifyView, needsGraphs: true },
  { name: "api", title: "API", show: referenceView, isPublic: true },
];

const [main, tabs, chooser] = [
  document.querySelector("main"),
  document.querySelector("nav"),
  document.querySelector("select"),
];
let page, visit, corpora = [], kernels;

function updateBar(view) {
  document.title = [view.title, view.needsGraphs && page.corpus?.name, "graphkin"].filter(Boolean)
    .join(" · ");
  fill(
    chooser,
    corpora.map(({ name }) =>
      h("option", { value: name, selected: name === page.corpus?.name }, name)
    ),
  );
  chooser.hidden = !corpora.length;
  for (const [i, tab] of [...tabs.children].entries()) {
    tab.ariaCurrent = VIEWS[i] === view ? "page" : null;
  }
  updateLinks();
}

function updateLinks() {
  for (const [i, { name }] of VIEWS.entries()) {
    tabs.children[i].setAttribute("href", page.link(name));
  }
}

async function contentOf(view, page) {
  const { corpus, state } = page;
  if (view.needsGraphs && corpus?.graphs) page.examples = await examplesOf(page);
  if (!view.needsGraphs || page.examples.length) return view.show(page);
  const missing = state.corpus
    ? `There is no corpus named “${state.corpus}”`
    : "There are no graphs yet";
  return empty(
    corpus ? `“${corpus.name}” has no graphs` : missing,
    h("a", { href: "#/" }, "Upload a file or load the sample"),
    " to begin.",
  );
}

async function navigate() {
  visit?.abort();
  const { signal } = visit = new AbortController();
  try {
    const { view: name, state } = currentAddress();
    const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0];
    if (!view.isPublic) {
      ({ corpora } = await call(get("v1/corpora"), signal));
      kernels ??= (await call(get("v1/kernels"), signal)).kernels;
    }
    const corpus = corpora.find((each) => each.name === (state.corpus ?? each.name));
    page = new Page({ view: view.name, state, left: signal, corpora, corpus, kernels });
    page.request = get("v1/corpora");
    if (view.needsGraphs && corpus) page.note({ corpus: corpus.name });
    updateBar(view);
    const content = await contentOf(view, page);
    if (!signal.aborted) fill(main, content);
  } catch (error) {
    if (!signal.aborted) {
      fill(main, h("div.empty", problemNote(error), button("Try again", navigate)));
    }
  }
}

function setTheme(theme) {
  if (theme) localStorage.setItem("graphkin-theme", document.documentElement.dataset.theme = theme);
  dispatchEvent(new Event("theme"));
}

setTheme(localStorage.getItem("graphkin-theme"));
fill(tabs, VIEWS.map(({ name, title }) => h("a", { href: address(name, {}) }, title)));
matchMedia("(prefers-color-scheme: dark)").onchange = () => setTheme();
document.getElementById("theme").onclick = () => setTheme(isDark() ? "light" : "dark");
document.getElementById("curl").onclick = () => showCurl(page?.request ?? get("v1/corpora"));
chooser.onchange = () => location.hash = address(page.view, { corpus: chooser.value });
acceptDrops(() => page);
addEventListener("address", updateLinks);
addEventListener("hashchange", () => {
  scrollTo(0, 0);
  navigate();
});
navigate();
