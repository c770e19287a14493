// Two graphs side by side, a level at a time, with what the kernel paired or found in both.
import { corpusPath, graphOf, post } from "./api.js";
import { nameOf } from "./card.js";
import { chip, costRamp, css, labelColours, labelLegend, scaleBar } from "./colours.js";
import { counted, figure, fill, h, steering, svg, whole } from "./dom.js";
import { circle, Drawing, isNative, sizeOf } from "./draw.js";
import { centreOf, sum } from "./geometry.js";
import { kernelForm } from "./kernel_form.js";
import { picker } from "./picker.js";
import { examplesOf } from "./sampling.js";
import { row, segments, stats, table } from "./widgets.js";

const MOST_ROWS = 100, SHADES = 16, UNSHARED = css(costRamp(2 / 3));

/** One of the two graphs. Its spots are its vertices and then, if the kernel labels them, its edges. */
class Side {
  constructor(reference, graph, withEdges, mirror) {
    this.drawing = new Drawing(graph, 460, 360, 42, mirror);
    const { placed, labels } = this.drawing,
      edges = withEdges && placed.length ? graph.edges ?? [] : [];
    this.spots = [...placed, ...edges.map(([u, v]) => centreOf([placed[u], placed[v]]))];
    this.names = [
      ...labels.map((label, v) => `${label} #${graph.node_ids?.[v] ?? v}`),
      ...edges.map(([u, v, label]) => `${label ?? "edge"} ${u}–${v}`),
    ];
    this.positions = new Map(placed.length ? graph.node_ids?.map((id, v) => [String(id), v]) : []);
    this.caption = h(
      "figcaption",
      h("strong", nameOf(reference)),
      isNative(graph) && h("small", sizeOf(graph)),
    );
    this.extras = svg("g", {});
    this.drawing.vertices.after(this.extras);
  }

  /** The server names a vertex by its id if it has one. */
  spotOf = (vertex) => this.positions.get(vertex) ?? vertex;
  nameOf = (spot) => this.names[spot] ?? `#${spot}`;

  paint(colourOf, colourOfLabel, unmatched) {
    const { drawing, spots } = this, count = drawing.placed.length;
    drawing.paint((label, v) => colourOfLabel?.(label) ?? colourOf(v));
    const rings = unmatched.filter((spot) => spots[spot]).map((spot) =>
      circle(spots[spot], drawing.radius * (spot < count ? 1.1 : 0.5) + 3)
    );
    const dots = spots.length > 2000 ? [] : spots.slice(count);
    fill(
      this.extras,
      dots.map((at, e) =>
        svg("path", { d: circle(at, drawing.radius / 2.2), fill: colourOf(count + e) })
      ),
      svg("path", { class: "unmatched", d: rings.join("") }),
    );
  }
}

/** A level as links, each of which ties some spots of one side to some of the other. */
function linksOf({ mapping, shared }, sides) {
  const ends = (...lists) =>
    lists.map((list, s) => list.filter((v) => v !== null).map(sides[s].spotOf));
  if (shared) {
    return shared.map((feature) => {
      const name = feature.length
        ? `${feature.from} to ${feature.label}, ${counted(feature.length, "step")}`
        : feature.label;
      const [inA, inB] = [whole(feature.count_a), whole(feature.count_b)];
      return {
        ends: ends(feature.a, feature.b),
        weight: feature.overlap,
        cells: [name || "no label", inA, inB, figure(feature.overlap)],
        text: `This feature occurs ${inA} and ${inB} times, and adds ${figure(feature.overlap)}.`,
      };
    });
  }
  return mapping.map(([u, v, cost]) => {
    const both = ends([u], [v]),
      names = both.map(([spot], s) => spot === undefined ? null : sides[s].nameOf(spot));
    const what = names.includes(null)
      ? `${names[0] ?? names[1]} has no partner`
      : names.join(" is matched with ");
    return {
      ends: both,
      weight: cost,
      isAlone: names.includes(null),
      cells: [...names.map((name) => name ?? h("span.muted", "no partner")), figure(cost)],
      text: `${what}, at a cost of ${figure(cost)}.`,
    };
  });
}

function explanation(page, reply, sides) {
  const isMapping = "mapping" in reply.levels[0];
  const hint = `Point at a vertex to see ${
    isMapping ? "its partner" : "where its surroundings recur"
  }.`;
  const [readout, key, listing] = [
    h("p.readout", { "aria-live": "polite" }),
    h("div.key"),
    h("div.listing"),
  ];
  let linkAt; // For each side, a Map from spot to link.

  const highlight = (link, side, spot = -1) => {
    readout.textContent = link?.text ??
      (spot < 0 ? hint : `${side.nameOf(spot)} has no like in the other graph.`);
    for (const [s, each] of sides.entries()) {
      const spots = link?.ends[s] ?? (each === side ? [spot] : []);
      each.drawing.mark(spots.map((at) => each.spots[at]).filter(Boolean));
    }
  };
  const figureOf = (side, s) => {
    let focused = -1;
    const focus = (spot) => highlight(linkAt[s].get(focused = spot), side, spot);
    const stage = h("div.canvas", {
      tabindex: 0,
      "aria-label": `Graph ${"AB"[s]}. Arrow keys go through its vertices.`,
      onpointermove: (event) => focus(side.drawing.pointed(event, side.spots)),
      onpointerdown: (event) => focus(side.drawing.pointed(event, side.spots)),
      onkeydown: steering((dx, dy) =>
        focus(side.drawing.after(focused, dx + dy, side.spots.length))
      ),
    }, side.drawing.element);
    return h("figure.panel", side.caption, stage);
  };

  const levelNow = () =>
    reply.levels.find(({ level }) => level === page.state.level) ??
      reply.levels[Math.min(1, reply.levels.length - 1)];
  const show = (changes) => {
    page.note(changes);
    const links = linksOf(levelNow(), sides).sort((a, b) => a.weight - b.weight);
    const heaviest = links.at(-1)?.weight ?? 0, byLabel = page.state.colour === "label";
    const shade = (link) =>
      css(costRamp(isMapping ? Math.ceil(SHADES * link.weight / (heaviest || 1)) / SHADES : 0));
    linkAt = sides.map((_, s) =>
      new Map(links.flatMap((link) => link.ends[s].map((spot) => [spot, link])))
    );
    for (const [s, side] of sides.entries()) {
      const colourOf = (spot) => linkAt[s].has(spot) ? shade(linkAt[s].get(spot)) : UNSHARED;
      const unmatched = links.filter((link) => link.isAlone).flatMap((link) => link.ends[s]);
      side.paint(colourOf, byLabel ? labelColours(page.corpus) : null, unmatched);
    }
    const meaning = isMapping
      ? scaleBar(costRamp, ["cost 0", figure(heaviest || 1)])
      : [chip("in both", css(costRamp(0))), chip("only here", UNSHARED)];
    fill(
      key,
      byLabel ? labelLegend(page.corpus) : meaning,
      isMapping && h("span.chip.alone", h("i"), "no partner"),
    );
    const rows = links.slice(-MOST_ROWS).reverse().map((link) =>
      row(link.cells, { onpointerenter: () => highlight(link) })
    );
    fill(
      listing,
      h("h3", isMapping ? "Matches, costliest first" : "Shared features, weightiest first"),
      links.length
        ? table(isMapping ? ["In A", "In B", "Cost"] : ["Around", "In A", "In B", "Adds"], rows)
        : h("p.muted", "None at this level."),
      links.length > MOST_ROWS && h("small", `The first ${MOST_ROWS} of ${whole(links.length)}.`),
    );
    highlight();
  };
  show({});

  const levels = reply.levels.map((
    { level, distance, value },
  ) => [level, [`Level ${level}`, h("small", figure(distance ?? value))]]);
  const colourings = [["cost", isMapping ? "Cost" : "Shared"], ["label", "Label"]];
  return [
    h(
      "div.toolbar",
      segments("Level", levels, levelNow().level, (level) => show({ level })),
      segments("Colour by", colourings, page.state.colour ?? "cost", (colour) => show({ colour })),
    ),
    h("div.pair", sides.map(figureOf)),
    h("div.toolbar", readout, key),
    listing,
  ];
}

/** For each axis, -1 if turning B over would put its vertices nearer to where their partners are. */
function mirrorFor(levels, sides) {
  const middles = sides.map(({ drawing }) => centreOf(drawing.placed));
  const pairs = levels.slice(-2).flatMap((level) => linksOf(level, sides))
    .map(({ ends }) => ends.map(([spot], s) => sides[s].spots[spot])).filter(([a, b]) => a && b);
  return [0, 1].map((k) =>
    sum(pairs, ([a, b]) => (a[k] - middles[0][k]) * (b[k] - middles[1][k])) < 0 ? -1 : 1
  );
}

async function results(page) {
  const { corpus, signal, state: { a, b, kernel } } = page;
  const reply = await page.ask(
    post(corpusPath(corpus.name, "compare"), { a, b, kernel, explain: true }),
  );
  const graphs = await Promise.all([a, b].map((reference) => graphOf(corpus, reference, signal)));
  // Edit distance takes edge labels as they are, whatever that parameter says.
  const withEdges = reply.kernel.edge_labels === true && !("edge_cost" in reply.kernel);
  const sideOf = (s, mirror) => new Side([a, b][s], graphs[s], withEdges, mirror);
  const sides = [sideOf(0), sideOf(1)], mirror = mirrorFor(reply.levels, sides);
  if (mirror.includes(-1)) sides[1] = sideOf(1, mirror);
  const edits = reply.edit_distance, isOpen = reply.exact === false;
  const range = (lower, upper) =>
    lower === upper ? figure(upper) : `${figure(lower)} to ${figure(upper)}`;
  const lowest = edits && ("edge_cost" in reply.kernel ? edits.lower : Math.ceil(edits.lower));
  return [
    isOpen && h("p.notice", "Time ran out, so the distance is known only within these bounds."),
    stats([
      !isOpen && ["Similarity", figure(reply.value)],
      !isOpen && ["Distance", figure(reply.distance)],
      edits && ["Edit distance", range(lowest, edits.upper)],
    ]),
    explanation(page, reply, sides),
  ];
}

export async function compareView(page) {
  const examples = await examplesOf(page),
    { a = examples[0].id, b = (examples[1] ?? examples[0]).id } = page.state;
  page.note({ a, b });
  return page.workbench(
    "Compare",
    "Why two graphs are alike. Each level looks one step further around a vertex.",
    [
      picker(page, "a", "Graph A", examples),
      picker(page, "b", "Graph B", examples),
      kernelForm(page),
    ],
    () => results(page),
  );
}
