// Every pair's value, as a heat map.
import { download } from "./api.js";
import { previewer } from "./card.js";
import { clusterOrder } from "./cluster.js";
import { classColours, colouring, css, heatRamp, scaleBar } from "./colours.js";
import { fill, h, inNaturalOrder, pointerAt, similarity } from "./dom.js";
import { filterForm } from "./filter_form.js";
import { range } from "./geometry.js";
import { askInTime, kernelForm } from "./kernel_form.js";
import { extent, hasLargeGraphs } from "./sampling.js";
import { button, empty, explorable, showProblem, stats } from "./widgets.js";

const SIZES = [25, 50, 100, 200, 400], FORMATS = ["csv", "json", "npy", "libsvm"];
const ORDERS = [["class", "By class"], ["cluster", "By cluster"], ["corpus", "As stored"]];
const SCALES = [["rank", "By rank"], ["linear", "Linear"]];

/** Gives shareOf(value) and valueAt(share), for shares of the colour ramp from 0 to 1. */
function scaleOf(values, kind) {
  const sorted = Float64Array.from(values.flat()).sort(),
    last = sorted.length - 1,
    top = sorted[last] || 1;
  if (kind === "linear") {
    return {
      shareOf: (value) => value / top,
      valueAt: (share) => share * top,
    };
  }
  // Most values are tiny, so colour follows rank. Its square keeps strong colours for the closest.
  const rank = (value) => {
    let low = 0, high = last;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < value) low = middle + 1;
      else high = middle;
    }
    return value === top ? 1 : low / (last || 1);
  };
  return {
    shareOf: (value) => rank(value) ** 2,
    valueAt: (share) => sorted[Math.round(Math.sqrt(share) * last)],
  };
}

function orderOf(values, classes, kind) {
  if (kind === "corpus") return range(values.length);
  const order = clusterOrder(values);
  return kind === "class"
    ? order.sort((i, j) => inNaturalOrder(classes[i] ?? "", classes[j] ?? ""))
    : order;
}

function strip(colours, width, height) {
  const canvas = h("canvas.strip", { width, height }), context = canvas.getContext("2d");
  for (const [i, colour] of colours.entries()) {
    context.fillStyle = colour;
    context.fillRect(i % width, i % height, 1, 1);
  }
  return canvas;
}

function heatMap(page, kernel, ids, classes, values) {
  const size = ids.length, order = orderOf(values, classes, page.state.order ?? "class");
  const scale = scaleOf(values, page.state.scale);
  const shares = order.flatMap((i) => order.map((j) => scale.shareOf(values[i][j])));
  const canvas = h("canvas", { width: size, height: size }),
    key = h("div"),
    cursor = h("i.cursor", { hidden: true });
  const paint = () => {
    const colourAt = heatRamp(), image = new ImageData(size, size);
    shares.forEach((share, cell) => image.data.set([...colourAt(share), 255], 4 * cell));
    canvas.getContext("2d").putImageData(image, 0, 0);
    fill(
      key,
      scaleBar(
        (share) => css(colourAt(share)),
        [0, 0.5, 1].map((share) => similarity(scale.valueAt(share))),
      ),
    );
  };
  addEventListener("theme", paint, { signal: page.signal });
  paint();

  const preview = previewer(
    page,
    kernel,
    "Point at a cell to see its pair, and click to compare them.",
  );
  let cell = [-1, -1];
  const pair = () => [order[cell[1]], order[cell[0]]];
  const focus = (to) => {
    const clamped = to.map((at) => Math.min(Math.max(Math.floor(at), 0), size - 1));
    if (String(clamped) === String(cell)) return;
    cell = clamped;
    const [left, top, width] = [...cell, 1].map((cells) => `${100 * cells / size}%`),
      [i, j] = pair();
    Object.assign(cursor.style, { left, top, width, height: width });
    cursor.hidden = false;
    preview.show([ids[i], ids[j]], stats([["Similarity", similarity(values[i][j])]]));
  };
  const open = () =>
    cell[0] < 0 || (location.hash = page.link("compare", { a: ids[pair()[0]], b: ids[pair()[1]] }));
  const label = "Heat map. Arrow keys choose a pair, and Enter compares it.";
  const point = (event) => focus(pointerAt(event, size, size));
  const steer = (dx, dy) => focus([cell[0] + dx, cell[1] + dy]);
  const cells = h("div.cells", explorable(label, point, steer, open), canvas, cursor);
  const byClass = colouring(classes, classColours(page.corpus));
  const colours = order.map((i) => byClass.colours[i] ?? "transparent");
  const plot = page.corpus.class_count
    ? h("div.classed", h("i"), strip(colours, size, 1), strip(colours, 1, size), cells)
    : cells;
  return h(
    "div.explorer",
    h("div.heat", plot, h("div.toolbar", byClass.key, key)),
    preview.element,
  );
}

const usualSize = (corpus) => hasLargeGraphs(corpus) ? 25 : 200;

async function results(page) {
  const { corpus, state: { kernel, filter, size = usualSize(corpus) } } = page;
  // An embedding on one landmark is the cheapest way to a fair sample of what passes the filter.
  const sampling = { kernel, filter, limit: size, landmarks: 1, method: "scaling" };
  const { ids, classes, considered } = await askInTime(page, "embedding", sampling);
  if (!considered) return empty("Nothing to show", "No graph passes the filter.");
  const isSample = ids.length < considered;
  const body = isSample ? { kernel, graphs: ids } : { kernel, filter };
  const reply = await askInTime(page, "matrix", body), { request } = page;
  if (String(reply.rows) !== String(ids)) {
    throw new Error("The corpus has just changed. Reload the page.");
  }
  const save = (format) =>
    download({ ...request, body: { ...request.body, format } }, `${corpus.name}.${format}`)
      .catch(showProblem);
  return [
    h(
      "header.heading",
      h("h2", extent({ ids, considered })),
      h(
        "div.choices",
        h("small", "Download"),
        FORMATS.map((format) => button(format.toUpperCase(), () => save(format))),
      ),
    ),
    heatMap(page, reply.kernel, ids, classes, reply.values),
  ];
}

export function matrixView(page) {
  return page.workbench("Matrix", "How alike every pair is.", [
    kernelForm(page),
    page.option("Order", "order", ORDERS, "class"),
    page.option("Colour", "scale", SCALES, "rank"),
    page.option("Most graphs", "size", SIZES, usualSize(page.corpus)),
    filterForm(page),
  ], () => results(page));
}
