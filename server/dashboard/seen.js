// What a kernel sees of a graph, so that a drawing can leave out the rest.

/** A kernel's parameter or, for a framework, its base kernel's. */
export const settingOf = (kernel, name) =>
  kernel[name] ??
    Object.values(kernel).filter((value) => value?.name).map((base) => settingOf(base, name))[0];

/** A kernel sees the vertices' labels unless a parameter says not, and the rest only if one says so. */
const sees = (kernel, name) => !kernel || (settingOf(kernel, name) ?? name === "node_labels");

const PARTS = [
  { name: "node_labels", title: "vertex labels", isIn: (graph) => graph.nodes },
  { name: "edge_labels", title: "edge labels", isIn: (graph) => graph.edges?.some((e) => e[2]) },
  { name: "direction", title: "directions", isIn: (graph) => graph.directed },
  { name: "edge_weights", title: "weights", isIn: (graph) => graph.edge_weights },
  { name: "node_attributes", title: "measurements", isIn: (graph) => graph.node_attributes },
];

export const ignoredParts = (graphs, kernel) =>
  PARTS.filter(({ name, isIn }) => !sees(kernel, name) && graphs.some(isIn)).map(({ title }) =>
    title
  );

/** With no kernel, all of the graph. A label that is not seen is null. */
export const seenBy = (kernel, { nodes, edges, directed, edge_weights }) => ({
  labels: nodes.map((label) => sees(kernel, "node_labels") ? String(label) : null),
  edges: (edges ?? []).map((edge) => sees(kernel, "edge_labels") ? edge : edge.slice(0, 2)),
  directed: sees(kernel, "direction") && directed,
  weights: sees(kernel, "edge_weights") && edge_weights,
});
