// A graph as SVG. The edges of each width are one path, and so are the vertices of each colour, so
// that a graph of thousands costs the page a dozen elements.
import { NEUTRAL } from "./colours.js";
import { counted, fill, h, pointerAt, svg } from "./dom.js";
import { apart, bearing, centreOf, fitted, nearest, step, sum, TURN } from "./geometry.js";
import { layout } from "./layout.js";
import { seenBy } from "./seen.js";

const MOST_VERTICES = 10_000,
  MOST_EDGES = 100_000,
  MOST_LETTERED = 200,
  MOST_CAPTIONED = 30,
  LEAST_CAPTIONED_LENGTH = 60;
export const BONDS = ["single", "double", "triple", "aromatic"];

const xy = (at) => `${at[0].toFixed(1)} ${at[1].toFixed(1)}`;
const line = (a, b) => `M${xy(a)}L${xy(b)}`;
const circle = (at, r) =>
  `M${xy([at[0] - r, at[1]])}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const isEnd = (graph, v) => Number.isInteger(v) && v >= 0 && v < graph.nodes.length;

/** Whether a graph is in the service's own format. The server reads others too. */
export const isNative = (graph) =>
  Array.isArray(graph?.nodes) && graph.nodes.every((label) => typeof label !== "object") &&
  Array.isArray(graph.edges ?? []) && (graph.edges ?? []).every((e) =>
    isEnd(graph, e?.[0]) && isEnd(graph, e[1])
  );

export const sizeOf = (graph) =>
  `${counted(graph.nodes.length, "vertex", "vertices")}, ${
    counted(graph.edges?.length ?? 0, "edge")
  }`;

export const heaviestEdge = ({ edge_weights: weights }) =>
  weights?.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0) || 1;

const loop = (at, unit) => circle(step(at, -TURN / 8, unit / 4), unit / 4);

/** A bond follows chemistry where its label does. A double one in a ring lies towards `centre`. */
function bond(a, b, label, unit, centre) {
  const across = bearing(a, b) + TURN / 4;
  const beside = (by) => line(step(a, across, by * unit), step(b, across, by * unit));
  if (label === "triple") return beside(0.13) + line(a, b) + beside(-0.13);
  if (label !== "double") return line(a, b);
  if (!centre) return beside(0.08) + beside(-0.08);
  return line(a, b) + line(...[a, b].map((end) => step(end, bearing(end, centre), unit / 4.5)));
}

/** The shaft and the head of an arc between two vertices of this radius, moved `aside`. */
function arrow(a, b, radius, width, aside) {
  const along = bearing(a, b), across = along + TURN / 4;
  const size = Math.max(radius * 0.6, Math.min(apart(a, b) / 6, 6)) + 1.3 * width;
  const tip = step(step(b, across, aside), along, -radius - 0.5), neck = step(tip, along, -size);
  const [left, right] = [1, -1].map((side) => step(neck, across, side * size / 2));
  return [line(step(a, across, aside), neck), `${line(tip, left)}L${xy(right)}Z`];
}

function aromaticCircles(edges, rings, centres, placed) {
  const aromatic = new Set(
    edges.filter((e) => e[2] === "aromatic").flatMap(([u, v]) => [`${u} ${v}`, `${v} ${u}`]),
  );
  return rings.map((ring, i) =>
    ring.every((v, at) => aromatic.has(`${v} ${ring.at(at - 1)}`))
      ? circle(centres[i], 0.56 * sum(ring, (v) => apart(placed[v], centres[i])) / ring.length)
      : ""
  ).join("");
}

/** One path for each key of these [key, path data] pairs. */
const merged = (pairs, attributesOf) =>
  [...Map.groupBy(pairs, ([key]) => key)].map(([key, same]) =>
    svg("path", { ...attributesOf(key), d: same.map(([, d]) => d).join("") })
  );

const caption = (at, text) =>
  svg("text", { class: "caption", x: at[0], y: at[1] }, text.slice(0, 14));

const edgeCaptions = (edges, placed) =>
  edges.filter(([u, v, label]) => u !== v && label && !BONDS.includes(label))
    .map(([u, v, label]) => caption(centreOf([placed[u], placed[v]]), String(label)));

export class Drawing {
  labels = [];
  placed = [];
  #halos = svg("g", { class: "halos" });
  #vertices = svg("g", {});
  #marks = svg("g", { class: "marks" });

  /** `element` is the picture, or a note if there can be none. `bond` is the longest that a
   * molecule's edge is drawn, and a -1 in `mirror` turns that axis over. What `kernel` ignores is
   * left out. An edge that weighs `heaviest` gets the widest line. */
  constructor(whole, options) {
    const { width = 220, height = 165, bond = 26, mirror = [1, 1], kernel, heaviest } = options;
    this.size = [width, height];
    const excuse = !isNative(whole)
      ? "Only the service's own format is drawn"
      : (whole.nodes.length > MOST_VERTICES || whole.edges?.length > MOST_EDGES) &&
        "Too large to draw";
    if (excuse) {
      this.element = h("div.drawing.undrawn", { style: { aspectRatio: width / height } }, excuse);
      return;
    }
    const graph = seenBy(kernel, whole),
      { points, rings } = layout({ nodes: whole.nodes, edges: whole.edges ?? [] });
    const isDense = graph.edges.length > 1.4 * points.length;
    this.labels = graph.labels;
    this.hasWords = this.labels.some((label) => label?.length > 3);
    this.isCaptioned = width > 300 && points.length <= MOST_CAPTIONED;
    const isRoomy = isDense || whole.directed || this.hasWords;
    const turned = points.map(([x, y]) => [x * mirror[0], y * mirror[1]]);
    const { placed, scale } = fitted(turned, width, height, bond * 0.8, isRoomy ? 3 * bond : bond);
    const room = Math.sqrt(width * height / points.length);
    this.placed = placed;
    this.radius = Math.max(
      Math.min(
        scale * (isRoomy ? 0.2 : 0.33),
        room / (isDense ? 9 : 6),
        bond / (this.hasWords ? 5 : 3),
      ),
      Math.min(room / 9, 2.4),
      0.8,
    );
    this.isLettered = this.radius >= 5 && points.length <= MOST_LETTERED;
    this.isDirected = graph.directed;
    const thickness = Math.min(Math.max(this.radius / 5, Math.min(room / 30, 0.8), 0.3), 1.8);
    const top = heaviest ?? heaviestEdge(whole);
    const widthOf = (e) =>
      +(thickness * (graph.weights ? 0.4 + 2.4 * Math.abs(graph.weights[e] ?? 1) / top : 1))
        .toFixed(1);
    this.element = svg(
      "svg",
      {
        class: "drawing",
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": sizeOf(whole),
      },
      this.#halos,
      svg(
        "g",
        { class: isDense ? "edges faint" : "edges" },
        this.#edges(graph, rings, scale, widthOf),
      ),
      this.isCaptioned && scale > LEAST_CAPTIONED_LENGTH && edgeCaptions(graph.edges, placed),
      this.#vertices,
      this.#marks,
    );
  }

  #edges({ edges, directed }, rings, unit, widthOf) {
    const { placed, radius } = this, heads = [];
    const centres = rings.map((ring) => centreOf(ring.map((v) => placed[v])));
    const arcs = new Set(directed ? edges.map(([u, v]) => `${u} ${v}`) : []);
    const strokes = edges.map(([u, v, label], e) => {
      const [a, b] = [placed[u], placed[v]], width = widthOf(e);
      if (u === v) return [width, loop(a, unit)];
      const centre = centres[rings.findIndex((ring) => ring.includes(u) && ring.includes(v))];
      if (!directed) return [width, bond(a, b, label, unit, centre)];
      const [shaft, head] = arrow(a, b, radius, width, arcs.has(`${v} ${u}`) ? radius / 2 : 0);
      heads.push(head);
      return [width, shaft];
    });
    if (edges.length) strokes.push([strokes[0][0], aromaticCircles(edges, rings, centres, placed)]);
    return [
      merged(strokes, (width) => ({ "stroke-width": width })),
      heads.length > 0 && svg("path", { class: "heads", d: heads.join("") }),
    ];
  }

  /** Colours each vertex by its label. Grey ones are small, as carbon is implied. */
  paint(colourOf) {
    const letters = [], { radius } = this;
    const dots = this.labels.map((label, v) => {
      const colour = label === null ? NEUTRAL : colourOf(label), [x, y] = this.placed[v];
      const isPlain = colour === NEUTRAL && !this.isDirected;
      if (label && this.hasWords) {
        if (this.isCaptioned) letters.push(caption([x, y + radius + 9], label));
      } else if (label && this.isLettered && !isPlain) {
        const size = radius * [1.25, 1.05, 0.8][label.length - 1];
        letters.push(svg("text", { x, y, "font-size": size }, label));
      }
      return [colour, circle([x, y], isPlain ? Math.min(radius, 1 + radius / 4) : radius)];
    });
    fill(this.#vertices, merged(dots, (colour) => ({ fill: colour })), letters);
    return this;
  }

  /** Draws [points, colour] pairs beneath the graph: a disc for one point, and a band for two. */
  shade(halos) {
    const strokes = (count) =>
      halos.filter(([points]) => points.length === count)
        .map(([points, colour]) => [colour, line(points[0], points.at(-1))]);
    const paths = (count, width) =>
      merged(strokes(count), (stroke) => ({ style: { stroke }, "stroke-width": width }));
    fill(this.#halos, paths(2, this.radius * 1.2), paths(1, Math.max(this.radius * 3.2, 12)));
  }

  /** Draws a ring around each of these points, in place of the last ones. */
  mark(points) {
    this.#marks.replaceChildren(
      svg("path", { d: points.map((at) => circle(at, this.radius + 4)).join("") }),
    );
  }

  /** The vertex `by` steps after v, for going round them with the keyboard. */
  after(v, by, count = this.placed.length) {
    return count ? (v < 0 ? 0 : v + by + count) % count : -1;
  }

  /** The position, among `points`, of the one under the pointer, or -1. */
  pointed(event, points = this.placed) {
    return nearest(points, pointerAt(event, ...this.size), this.radius + 12);
  }
}
