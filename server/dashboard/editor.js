// Edits a graph, by clicking on its picture or as JSON. Each keeps up with the other.
import { commonestFirst, labelColours } from "./colours.js";
import { fill, h, steering } from "./dom.js";
import { BONDS, Drawing, isNative } from "./draw.js";
import { dialog, field, segments } from "./widgets.js";

const TOOLS = [
  ["add", "Add", "Click a vertex to attach a new one to it, or empty space for one on its own."],
  ["relabel", "Relabel", "Click a vertex to give it the label."],
  ["join", "Join", "Click two vertices to join or to part them. An arc runs from the first."],
  ["remove", "Remove", "Click a vertex to remove it."],
];

/** All that kernels see. Ids, the class and meta belong to the graph before the edits. */
const PARTS = ["nodes", "edges", "directed", "edge_weights", "node_attributes"];

/** In a molecule, a new edge is a single bond. */
function withEdge(graph, u, v) {
  const label = graph.edges.some((edge) => BONDS.includes(edge[2])) ? ["single"] : [];
  const edges = [...graph.edges, [u, v, ...label]];
  return { ...graph, edges, edge_weights: graph.edge_weights?.concat(1) };
}

const keepingEdges = (graph, test) => ({
  ...graph,
  edges: graph.edges.filter(test),
  edge_weights: graph.edge_weights?.filter((_, e) => test(graph.edges[e])),
});

/** The new vertex has the measurements of the one that it is attached to, or else of the first. */
function added(graph, label, to) {
  const { nodes, node_attributes: measured } = graph;
  const node_attributes = measured?.concat([measured[Math.max(to, 0)] ?? []]);
  const grown = { ...graph, nodes: [...nodes, label], node_attributes };
  return to < 0 ? grown : withEdge(grown, to, nodes.length);
}

/** In a directed graph this adds or removes the arc from u to v, and leaves the arc back alone. */
function joined(graph, u, v) {
  const joins = ([a, b]) => (a === u && b === v) || (!graph.directed && a === v && b === u);
  const parted = keepingEdges(graph, (edge) => !joins(edge));
  return parted.edges.length < graph.edges.length ? parted : withEdge(graph, u, v);
}

function removed(graph, v) {
  const rest = keepingEdges(graph, ([a, b]) => a !== v && b !== v);
  return {
    ...rest,
    nodes: graph.nodes.toSpliced(v, 1),
    edges: rest.edges.map(([a, b, ...label]) => [a > v ? a - 1 : a, b > v ? b - 1 : b, ...label]),
    node_attributes: graph.node_attributes?.toSpliced(v, 1),
  };
}

const spaced = (part) =>
  Array.isArray(part) ? `[${part.map((item) => JSON.stringify(item)).join(", ")}]` : part;
const textOf = (graph) =>
  `{\n${
    PARTS.filter((key) => graph[key]).map((key) => `"${key}": ${spaced(graph[key])}`).join(",\n")
  }\n}`;

/** Resolves to the edited graph, or to nothing if the dialog is cancelled. */
export async function editGraph(corpus, original) {
  let graph;
  let tool = "add", first = -1, focused = -1, drawing;
  const label = h("input", { value: commonestFirst(corpus.labels)[0]?.[0] ?? "", size: 4 });
  const hint = h("small", TOOLS[0][2]);
  const text = h("textarea", {
    "aria-label": "The graph as JSON",
    spellcheck: "false",
    oninput: read,
  });
  const canvas = h("div.canvas", {
    tabindex: 0,
    "aria-label": "The graph. Arrow keys choose a vertex, and Enter applies the tool.",
    onclick: (event) => apply(drawing.pointed(event)),
    onpointermove: (event) => focus(drawing.pointed(event)),
    onkeydown: steering((dx, dy) => focus(drawing.after(focused, dx + dy)), () => apply(focused)),
  });

  function focus(v) {
    focused = v;
    drawing.mark([first, focused].map((each) => drawing.placed[each]).filter(Boolean));
  }
  function draw() {
    drawing = new Drawing(graph, { width: 440, height: 340, bond: 40 }).paint(labelColours(corpus));
    fill(canvas, drawing.element);
    first = focused = -1;
  }
  function read() {
    try {
      graph = JSON.parse(text.value);
      text.setCustomValidity(graph && typeof graph === "object" ? "" : "A graph is a JSON object.");
      draw();
    } catch (error) {
      text.setCustomValidity(error.message);
    }
  }
  function write(changed) {
    text.value = textOf(changed);
    read();
  }
  function apply(v) {
    if (!isNative(graph)) return;
    const whole = { edges: [], ...graph };
    if (tool === "add") write(added(whole, label.value, v));
    else if (v < 0) return;
    else if (tool === "relabel") write({ ...whole, nodes: whole.nodes.with(v, label.value) });
    else if (tool === "remove") write(removed(whole, v));
    else if (first < 0 || first === v) focus(first = first === v ? -1 : v);
    else write(joined(whole, first, v));
  }
  const chooseTool = (name) => [tool, , hint.textContent] = TOOLS.find(([each]) => each === name);

  text.value = isNative(original) ? textOf(original) : JSON.stringify(original);
  read();
  const tools = h("div.toolbar", segments("Tool", TOOLS, tool, chooseTool), field("Label", label));
  const content = h("div.editor", h("div", tools, canvas, hint), text);
  if (await dialog("Edit the graph", content, "Use this graph")) return graph;
}
