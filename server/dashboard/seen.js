// What a kernel sees of a graph, so that a drawing can leave out the rest.

/** The kernel that decides what is seen, which for a framework is its base. */
export function innermost(page, kernel) {
  if (kernel.base) return innermost(page, kernel.base);
  const described = page.kernels.find(({ name }) => name === kernel.name);
  return { node_labels: !described?.ignores_node_labels, ...kernel };
}

/** An innermost kernel sees a part only if it says so. With no kernel, all is seen. */
const sees = (kernel, name) => !kernel || kernel[name];

const PARTS = [
  { name: "node_labels", title: "vertex labels", isIn: (graph) => graph.nodes?.some(String) },
  { name: "edge_labels", title: "edge labels", isIn: (graph) => graph.edges?.some((e) => e[2]) },
  { name: "direction", title: "directions", isIn: (graph) => graph.directed },
  { name: "edge_weights", title: "weights", isIn: (graph) => graph.edge_weights },
  { name: "node_attributes", title: "measurements", isIn: (graph) => graph.node_attributes },
];

/** A model may sum two kernels, and sees what either does. */
export function seenByModel(page, { best }) {
  const kernels = [best, best.plus].filter(Boolean).map(({ kernel }) => innermost(page, kernel));
  return Object.fromEntries(PARTS.map(({ name }) => [name, kernels.some((each) => each[name])]));
}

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
