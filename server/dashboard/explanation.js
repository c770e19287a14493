// Turns the server's explanation of a pair into things to draw, to point at and to list.
// A spot is a vertex or, where the kernel turns edges into vertices, an edge. Every pair of lists
// here has one for each graph.
import { chip, scaleBar } from "./colours.js";
import { counted, figure, h, percent, whole } from "./dom.js";
import { least, sum } from "./geometry.js";

const ALIKE = "#12b886", UNLIKE = "#f2711c", STRONGEST = 0.75;
const EDIT_COLOURS = { delete: "#ee3b55", relabel: "#f0b000", insert: ALIKE };

/** The commonest graphlets of each size, as docs/histogram-kernels.md numbers them. */
const SHAPES = {
  3: ["path", "triangle"],
  4: ["path", "claw", "square", "paw", "diamond", "clique"],
  5: ["path", "fork", "star"],
};

/** Shades each spot in proportion to its amount, on one scale for both graphs. */
function shaded(amounts, colour, captions) {
  const top = amounts.flat().reduce((most, amount) => Math.max(most, amount), 0);
  const colourAt = (share) =>
    `color-mix(in srgb, ${colour} ${Math.round(100 * STRONGEST * share)}%, transparent)`;
  const halos = amounts.map((side) =>
    side.flatMap((amount, spot) =>
      amount > 0 ? [{ ends: [spot], colour: colourAt(Math.ceil(20 * amount / top) / 20) }] : []
    )
  );
  return { halos, key: scaleBar(colourAt, captions) };
}

const labelName = (label) => label ? label.replace(/^(?=-?\d)/, "label ") : "no label";

/** `side` is graph A. A feature's `label` is only that of a vertex where it occurs. */
function featureName(feature, level, side) {
  const { length, radius = level || undefined } = feature, label = labelName(feature.label);
  const pair = `${labelName(feature.from)} to ${label}`;
  if ("shape" in feature) {
    return `subgraphs: ${SHAPES[side.kernel.size][feature.shape] ?? `shape ${feature.shape}`}`;
  }
  if (!side.kernel.node_labels) {
    const edge = side.edgeBetween(...(feature.pairs_a?.[0] ?? []).map(side.spotOf));
    return edge?.[2] ? `edges: ${labelName(String(edge[2]))}` : "edges";
  }
  if ("dimension" in feature) return `${label}, near along eigenvector ${feature.dimension + 1}`;
  if ("weight_scale" in feature) return `${pair}, with a like weight`;
  if ("measurement" in feature) return `${label}, alike in measurement ${feature.measurement + 1}`;
  if ("measurements_scale" in feature) return `${label}, alike in all measurements`;
  return [
    length ? `${pair}, ${counted(length, "step")} apart` : label,
    radius === 0 && "with the same edges",
    radius && `alike ${counted(radius, "step")} around`,
  ].filter(Boolean).join(", ");
}

function stageName({ core, round }) {
  if (core) return `, in the ${core}-core`;
  return round ? `, after ${counted(round, "round")} of relabeling` : "";
}

/** Under a histogram kernel, a vertex's share of the value comes from the features that it is in. */
function sharing(levels, sides, total) {
  const amounts = [[], []];
  for (const { contributions } of levels) {
    for (const [s, parts] of [contributions.a, contributions.b].entries()) {
      parts.forEach((part, spot) => amounts[s][spot] = (amounts[s][spot] ?? 0) + part / total);
    }
  }
  const links = levels.flatMap(({ level, value, shared }) => {
    const overlaps = sum(shared, ({ overlap }) => overlap);
    return shared.map((feature) => {
      const weight = value * feature.overlap / overlaps / total;
      const counts = [feature.count_a, feature.count_b].map(whole);
      return {
        ends: [feature.a, feature.b].map((vertices, s) => vertices.map(sides[s].spotOf)),
        weight,
        cells: [
          featureName(feature, level, sides[0]) + stageName(feature),
          ...counts,
          percent(weight),
        ],
      };
    });
  }).sort((a, b) => b.weight - a.weight);
  // Of a vertex's features, the one at the fewest vertices says best where its like is.
  const rarest = (s, spot) =>
    least(links.filter(({ ends }) => ends[s].includes(spot)), ({ ends }) => ends.flat().length);
  const listed = {
    links,
    title: "Shared features, weightiest first",
    headings: ["Feature", "In A", "In B", "Share"],
  };
  if (links.length && links.every(({ ends }) => !ends.flat().length)) {
    const hint = "This measure counts shapes in the whole graph, so no vertex is shaded.";
    return { ...listed, hint, halos: [[], []], at: () => undefined };
  }
  return {
    ...listed,
    ...shaded(amounts, ALIKE, ["not shared", "adds most"]),
    hint: "The greener a vertex, the more it adds to the similarity.",
    at: (s, spot) => ({
      ends: rarest(s, spot)?.ends,
      text: amounts[s][spot]
        ? `${sides[s].nameOf(spot)} gives ${percent(amounts[s][spot])} of the similarity.`
        : `${sides[s].nameOf(spot)} adds nothing.`,
    }),
  };
}

/** Under a mapping distance kernel, a vertex costs what its match does. Each level is matched on its
 * own, so the partners that are named are those of the last. */
function matching(levels, sides) {
  const amounts = [[], []], level = levels.at(-1);
  const endsOf = (pair) => sides.map((side, s) => pair[s] === null ? [] : [side.spotOf(pair[s])]);
  for (const pair of levels.flatMap(({ mapping }) => mapping)) {
    for (const [s, ends] of endsOf(pair).entries()) {
      for (const spot of ends) amounts[s][spot] = (amounts[s][spot] ?? 0) + pair[2];
    }
  }
  const links = level.mapping.toSorted((a, b) => b[2] - a[2]).map((pair) => {
    const ends = endsOf(pair), names = ends.map((spots, s) => spots.map(sides[s].nameOf)[0]);
    return { ends, names, cells: [...names.map((name) => name ?? "no partner"), figure(pair[2])] };
  });
  const at = (s, spot) => {
    const { ends, names } = links.find((link) => link.ends[s][0] === spot) ?? {};
    if (!ends) return;
    const fate = names[1 - s] ? `is matched with ${names[1 - s]}` : "has no partner";
    return {
      ends,
      text: `${names[s]} ${fate}. It adds ${figure(amounts[s][spot])} to the distance.`,
    };
  };
  return {
    ...shaded(amounts, UNLIKE, ["a perfect match", "differs most"]),
    links,
    at,
    title: `Matches${levels.length > 1 ? ` at level ${level.level}` : ""}, costliest first`,
    headings: ["In A", "In B", "Cost"],
    hint: "The more orange a vertex, the more it adds to the distance.",
  };
}

/** An edge with a direction has two labels: that of the arc from its first end, and that back. */
function edgeType(type) {
  if (!Array.isArray(type)) return type || "plain";
  return type.flatMap((label, i) =>
    label === null ? [] : `${label} ${i ? "backward" : "forward"}`.trim()
  ).join(" and ");
}

function editing({ path, mapping }, sides) {
  const links = path.map((edit) => {
    const [verb, noun] = edit.op.split("_"), s = verb === "insert" ? 1 : 0;
    const ends = [edit.a, edit.b].map((own, s) => [own ?? []].flat().map(sides[s].spotOf));
    const names = ends[s].map(sides[s].nameOf), type = edit.from ?? edit.to;
    const kind = verb === "relabel" || type === undefined ? "" : ` (${edgeType(type)})`;
    const what = noun === "edge" ? `the edge ${names.join(" – ")}${kind}` : names[0];
    const change = noun === "edge"
      ? `from ${edgeType(edit.from)} to ${edgeType(edit.to)}`
      : `to ${edit.to}`;
    const text = {
      delete: `Remove ${what}`,
      insert: `Add ${what}`,
      relabel: `Change ${what} ${change}`,
    };
    return { ends, colour: EDIT_COLOURS[verb], cells: [chip(text[verb], EDIT_COLOURS[verb])] };
  });
  const halosOf = (s) =>
    links.filter(({ ends }) => ends[s].length)
      .map(({ ends, colour }) => ({ ends: ends[s], colour: `${colour}90` }));
  const at = (s, spot) => {
    const pair = mapping.find((each) => sides[s].spotOf(each[s]) === spot);
    if (!pair) return;
    const ends = sides.map((side, t) => pair[t] === null ? [] : [side.spotOf(pair[t])]);
    const [a, b] = ends.map((spots, t) => spots.map(sides[t].nameOf)[0]);
    return {
      ends,
      text: a && b ? `${a} becomes ${b}.` : a ? `${a} is removed.` : `${b} is added.`,
    };
  };
  const { delete: removed, relabel: changed, insert: added } = EDIT_COLOURS;
  return {
    halos: [halosOf(0), halosOf(1)],
    key: h("div.legend", chip("removed", removed), chip("changed", changed), chip("added", added)),
    links,
    at,
    title: `${counted(path.length, "edit")} from A to B`,
    headings: [],
    hint: "The edits that turn A into B are marked.",
  };
}

/**
 * The ways to see a reply, the usual one first, as { key, title, make }. make() gives `halos` to
 * draw and their `key`, at(side, spot) for the pointer, and `links` to list under `headings`.
 */
export function aspectsOf({ levels = [], edit_distance: edits, kernel }, sides) {
  const total = sum(levels, ({ value }) => value ?? 0) || 1;
  const of = (some) => () => some[0].shared ? sharing(some, sides, total) : matching(some, sides);
  const reach = (level) => {
    if (!level) return "Labels alone";
    return "dimensions" in kernel
      ? `${2 ** level} bins on each axis`
      : `${counted(level, "step")} around each vertex`;
  };
  const byEdits = edits
    ? [{ key: "edits", title: "The edits", make: () => editing(edits, sides) }]
    : [];
  if (!levels.length || "edge_cost" in kernel) return byEdits;
  const each = levels.length > 1 ? levels : [];
  return [
    { key: "all", title: "All that counts", make: of(levels) },
    ...each.map((one) => ({ key: String(one.level), title: reach(one.level), make: of([one]) })),
    ...byEdits,
  ];
}
