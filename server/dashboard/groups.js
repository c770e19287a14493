// Three ways to pick from a corpus: its duplicates, its clusters, and a diverse few.
import { corpusPath, post } from "./api.js";
import { isChemistry } from "./colours.js";
import { counted, h, similarity, whole } from "./dom.js";
import { withFields } from "./fields.js";
import { sum } from "./geometry.js";
import { kernelName } from "./kernel_form.js";
import { graphList } from "./list.js";
import { segments } from "./widgets.js";

const THRESHOLDS = [0.2, 0.3, 0.45, 0.6, 0.8, 0.9], PICKS = [10, 30, 100, 300];

/** Rows for lists of ids, the longest list first. */
function numbered(groups, noun) {
  const rows = groups.toSorted((a, b) => b.length - a.length).flatMap((ids, i) => {
    const heading = `${noun} ${whole(i + 1)}: ${counted(ids.length, "graph")}`;
    return ids.map((id) => ({ id, group: i + 1, heading }));
  });
  return { rows, columns: [{ key: "group", title: noun.toLowerCase() }] };
}

async function duplicates(page, ask) {
  // With k = 1, each graph names the earliest of its copies, so the reply is linear in the corpus.
  const { pairs, kernel } = await ask("pairs", { kernel: "ged", max_distance: 0, k: 1 });
  const groupOf = new Map();
  for (const { a, b } of pairs) groupOf.set(a, groupOf.get(b) ?? []).get(a).push(a);
  const groups = [...new Set(groupOf.values())];
  const ignored = isChemistry(page.corpus) ? "Stereochemistry is" : "Weights and measurements are";
  return {
    ...numbered(groups, "Group"),
    kernel,
    title: groups.length ? `${counted(groups.length, "group")} of duplicates` : "No duplicates",
    lead: `Duplicates have the same vertices, edges and labels. ${ignored} not compared.`,
  };
}

async function clusters(page, ask) {
  const { kernel, threshold = kernelName(page) === "nspd" ? 0.3 : 0.8 } = page.state;
  const reply = await ask("clusters", { kernel, min_value: threshold });
  const groups = reply.clusters.map(({ members }) => members).filter((ids) => ids.length > 1);
  const alone = reply.considered - sum(groups, (ids) => ids.length);
  return {
    ...numbered(groups, "Cluster"),
    kernel: reply.kernel,
    title: counted(groups.length, "cluster"),
    lead: `Each starts with its centre. That leaves ${counted(alone, "graph")} in none.`,
    option: page.option("Least similarity", "threshold", THRESHOLDS, threshold),
  };
}

async function diverse(page, ask) {
  const { kernel, picks: k = PICKS[1] } = page.state;
  const { picks, kernel: used } = await ask("diverse", { kernel, k });
  return {
    kernel: used,
    rows: picks.map(({ id, value }, i) => ({ id, pick: i + 1, value })),
    columns: [{ key: "pick" }, { key: "value", title: "similarity to earlier", show: similarity }],
    title: `A diverse pick of ${whole(picks.length)}`,
    lead: "Each is the least like those before it.",
    option: page.option("How many", "picks", PICKS, k),
  };
}

const FINDERS = new Map(Object.entries({ duplicates, clusters, diverse }));
const TITLES = [["duplicates", "Duplicates"], ["clusters", "Clusters"], [
  "diverse",
  "Diverse pick",
]];

/** `otherwise` names what the view lists when none of the three is chosen. */
export const groupChooser = (page, otherwise) =>
  segments(
    "List",
    [[undefined, otherwise], ...TITLES],
    page.state.show,
    (show) => page.set({ show, sort: undefined }),
  );

/** The `rows` that the address asks for, with what groupList needs, or else nothing. */
export function chosenGroups(page, filter) {
  const ask = (route, body) =>
    page.ask(post(corpusPath(page.corpus.name, route), { ...body, filter }));
  return FINDERS.get(page.state.show)?.(page, ask);
}

export function groupList(page, listed, filterKey) {
  const { rows, columns = [], kernel, title, lead, option } = listed;
  const source = (filter, signal) => withFields(page.corpus, rows, filter, signal);
  const name = `${page.corpus.name}-${page.state.show ?? "selection"}`;
  return [
    h("header.heading", h("div", h("h2", title), h("p.muted", lead)), option),
    rows.length > 0 && graphList(page, { source, name, columns, filterKey, kernel: () => kernel }),
  ];
}
