// Two graphs side by side, shaded by what made them alike or unlike.
import { graphOf } from "./api.js";
import { classChip, isChemistry, labelColours, NEUTRAL } from "./colours.js";
import { figure, fill, h, similarity, steering, whole } from "./dom.js";
import { Drawing, heaviestEdge, isNative, sizeOf } from "./draw.js";
import { aspectsOf } from "./explanation.js";
import { metaKeys, metaValue, rowOf, textOf, titleOf } from "./fields.js";
import { centreOf, sum } from "./geometry.js";
import { askInTime, countsEdits, kernelForm, timeoutNote } from "./kernel_form.js";
import { picker } from "./picker.js";
import { ignoredParts, innermost, seenBy } from "./seen.js";
import { field, row, select, stats, table, warningNote } from "./widgets.js";

const MOST_ROWS = 100, DARK = "#667085";

/** A label that is a number would run into the vertex's own. */
const vertexName = (label, id) =>
  /^-?\d/.test(label ?? "") ? `#${id} (label ${label})` : `${label ?? ""} #${id}`.trim();

/** One of the two graphs. Its spots are its vertices and then, if the kernel labels them, its edges. */
class Side {
  constructor(graph, options) {
    this.drawing = new Drawing(graph, { width: 520, height: 340, bond: 42, ...options });
    const { placed, labels } = this.drawing, { kernel } = options;
    // Edit distance takes edge labels as they are, whatever that parameter says.
    const withEdges = kernel.edge_labels === true && !countsEdits(kernel);
    const edges = withEdges && placed.length ? graph.edges ?? [] : [];
    this.spots = [...placed, ...edges.map(([u, v]) => centreOf([placed[u], placed[v]]))];
    this.names = [
      ...labels.map((label, v) => vertexName(label, graph.node_ids?.[v] ?? v)),
      ...edges.map(([u, v, label]) => `${label ?? "edge"} ${u}–${v}`),
    ];
    this.edges = isNative(graph) ? seenBy(kernel, graph).edges : [];
    this.kernel = kernel;
    this.positions = new Map(graph.node_ids?.map((id, v) => [String(id), v]));
  }

  /** The server names a vertex by its id if it has one. */
  spotOf = (vertex) => this.positions.get(vertex) ?? vertex;
  nameOf = (spot) => this.names[spot] ?? `#${spot}`;
  edgeBetween = (u, v) =>
    this.edges.find((e) => e[0] === u && e[1] === v) ??
      this.edges.find((e) => e[0] === v && e[1] === u);
  pointsOf = (spots) => spots.map((spot) => this.spots[spot]).filter(Boolean);
}

/** For each axis, -1 if turning B over would put its vertices nearer to where their partners are. */
function mirrorFor(links, sides) {
  const middles = sides.map(({ drawing }) => centreOf(drawing.placed));
  const pairs = links.map(({ ends }) => ends.map((spots, s) => sides[s].pointsOf(spots)))
    .filter(([a, b]) => a.length && b.length).map((ends) => ends.map(centreOf));
  return [0, 1].map((k) =>
    sum(pairs, ([a, b]) => (a[k] - middles[0][k]) * (b[k] - middles[1][k])) < 0 ? -1 : 1
  );
}

function sidesOf(reply, graphs, kernel) {
  const options = { kernel, heaviest: Math.max(...graphs.map(heaviestEdge)) };
  const sides = graphs.map((graph) => new Side(graph, options));
  const kept = reply.edit_distance?.mapping.map((pair) => ({
    ends: sides.map((side, s) => [side.spotOf(pair[s])]),
  }));
  const mirror = mirrorFor(kept ?? aspectsOf(reply, sides)[0]?.make().links ?? [], sides);
  return mirror.includes(-1) ? [sides[0], new Side(graphs[1], { ...options, mirror })] : sides;
}

/** Gives the drawings' `stages`, and the parts that explain them. */
function explorer(page, reply, sides) {
  const aspects = aspectsOf(reply, sides), [key, listing] = [h("div.key"), h("div.listing")];
  const readout = h("p.readout", { "aria-live": "polite" });
  // Any colours but those of the elements, which chemists know, would be taken for the shading.
  const isUncoloured = aspects.length > 0 && !isChemistry(page.corpus);
  const coloursOf = ({ isLettered }) =>
    isUncoloured ? () => isLettered ? DARK : NEUTRAL : labelColours(page.corpus);
  let aspect;

  const highlight = ({ ends = [[], []], text = null } = {}) => {
    readout.textContent = text ?? aspect?.hint ??
      "This measure gives no explanation, so nothing is shaded.";
    sides.forEach((side, s) => side.drawing.mark(side.pointsOf(ends[s])));
  };
  const stageOf = ({ drawing, spots }, s) => {
    let focused = -1;
    const focus = (spot) => {
      const found = (focused = spot) < 0 ? undefined : aspect?.at(s, spot);
      highlight(found && { ...found, ends: (found.ends ?? [[], []]).with(s, [spot]) });
    };
    return h("div.canvas", {
      tabindex: 0,
      "aria-label": `Drawing ${"AB"[s]}. Arrow keys go through its vertices.`,
      onpointermove: (event) => focus(drawing.pointed(event, spots)),
      onpointerdown: (event) => focus(drawing.pointed(event, spots)),
      onkeydown: steering((dx, dy) => focus(drawing.after(focused, dx + dy, spots.length))),
    }, drawing.paint(coloursOf(drawing)).element);
  };
  const show = ({ make }) => {
    const { halos, links, title, headings } = aspect = make();
    for (const [s, side] of sides.entries()) {
      side.drawing.shade(halos[s].map(({ ends, colour }) => [side.pointsOf(ends), colour]));
    }
    const rows = links.slice(0, MOST_ROWS).map((link) =>
      row(link.cells, { onpointerenter: () => highlight(link) })
    );
    fill(key, aspect.key);
    fill(
      listing,
      h("h3", title),
      links.length ? table(headings, rows) : h("p.muted", "None."),
      links.length > MOST_ROWS && h("small", `The first ${MOST_ROWS} of ${whole(links.length)}.`),
    );
  };
  const choose = (shade) => {
    page.note({ shade });
    show(aspects.find((each) => each.key === shade));
    highlight();
  };
  const first = aspects.find((each) => each.key === page.state.shade) ?? aspects[0];
  if (first) show(first);
  highlight();
  return {
    stages: sides.map(stageOf),
    chooser: aspects.length > 1 &&
      field("Show", select(aspects.map((each) => [each.key, each.title]), first.key, choose)),
    caption: h("div.toolbar", readout, key),
    listing,
  };
}

function scores({ kernel, exact, value, distance, edit_distance: edits }) {
  const between = (
    lower,
  ) => ["Edits", [...new Set([lower, edits.upper])].map((n) => figure(n)).join(" to ")];
  if (!countsEdits(kernel)) {
    const bounds = edits && between(Math.ceil(edits.lower));
    return stats([["Similarity", similarity(value)], ["Distance", figure(distance)], bounds]);
  }
  if (exact === false) return stats([between(edits.lower)]);
  const title = exact || edits.lower === distance ? "Edits" : "Edits, at most";
  return stats([[title, figure(distance)], ["Similarity", similarity(value)]]);
}

function fieldTable(corpus, graphs) {
  const classes = graphs.map((graph) =>
    graph.class !== undefined && classChip(corpus, graph.class)
  );
  const rows = metaKeys(graphs).slice(0, MOST_ROWS).map((key) =>
    row([key, ...graphs.map((graph) => textOf(metaValue(graph, key)))])
  );
  if (classes.some(Boolean)) rows.unshift(row(["class", ...classes]));
  return rows.length > 0 &&
    h("div.listing.wrapped", h("h3", "Fields"), table(["", "A", "B"], rows));
}

async function results(page) {
  const { corpus, signal, state: { a, b, kernel } } = page;
  const ask = (explain) => askInTime(page, "compare", { a, b, kernel, explain });
  const reply = await ask(true).catch((error) => {
    if (error.code !== "no_explanation") throw error;
    return ask();
  });
  const graphs = await Promise.all([a, b].map((reference) => graphOf(corpus, reference, signal)));
  const seeing = innermost(page, reply.kernel), sides = sidesOf(reply, graphs, seeing);
  const { stages, chooser, caption, listing } = explorer(page, reply, sides);
  const figureOf = (graph, s) => {
    const query = [a, b][s], title = titleOf({ ...rowOf(query), meta: graph.meta });
    const name = h("a", { href: page.link("search", { query }), title: "Find its like" }, title);
    const size = isNative(graph) && h("small", sizeOf(graph));
    return h("figure.panel", h("figcaption", h("span.tag", "AB"[s]), name, size), stages[s]);
  };
  const ignored = ignoredParts(graphs, seeing);
  return [
    reply.exact === false &&
    timeoutNote(page, "Time ran out, so the distance is known only within these bounds."),
    h("div.toolbar", scores(reply), chooser),
    h("div.pair", graphs.map(figureOf)),
    caption,
    ignored.length > 0 &&
    h(
      "p.muted.ignored",
      `This measure ignores ${
        new Intl.ListFormat("en-GB").format(ignored)
      }, so those are not drawn.`,
    ),
    !ignored.length && warningNote(reply.warnings),
    h("div.pair", listing, fieldTable(corpus, graphs)),
  ];
}

export function compareView(page) {
  const { examples, state: { a = examples[0].id, b = (examples[1] ?? examples[0]).id } } = page;
  page.note({ a, b });
  return page.workbench("Compare", "See why two graphs are alike.", [
    picker(page, "a", "Graph A"),
    picker(page, "b", "Graph B"),
    kernelForm(page),
  ], () => results(page));
}
