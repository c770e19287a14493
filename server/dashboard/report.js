// How well an evaluation or a model did, and how a list shows predictions.
import { chip, classChip, classColours, className } from "./colours.js";
import { counted, figure, h, percent, svg, whole } from "./dom.js";
import { fieldTitle, withFields } from "./fields.js";
import { range, sum } from "./geometry.js";
import { graphList } from "./list.js";
import { seenByModel } from "./seen.js";
import { stats, warningNote } from "./widgets.js";

const MOST_CLASSES = 40, MOST_CURVES = 10, MOST_DOTS = 5000, MOST_ERRORS = 100;
const SIDE = 260; // of a chart's square

export const classifies = (model) => model.task === "classification";

/** Each class's share of the training graphs. */
export function classShares({ classes, confusion }) {
  const counts = confusion.map((each) => sum(each));
  return new Map(classes.map((name, i) => [name, counts[i] / sum(counts)]));
}

/** A probability is an estimate, so it gets no decimals and is never shown as certain. */
export const chance = (share) =>
  share < 0.01 ? "< 1%" : share > 0.99 ? "> 99%" : `${Math.round(100 * share)}%`;

/** A class or a number, as the model's target is. */
export const outcome = (corpus, model, value) =>
  classifies(model) || typeof value !== "number" ? classChip(corpus, value) : h("b", figure(value));

export const scoreLine = (name, value) => h("div.score", h("small", { title: name }, name), value);

export const OUTSIDE = "Unlike the training graphs";

/** Of two classes, always the same one's probability, so that a list can be ranked by it. */
export const probabilityOf = (model, predicted, probabilities) =>
  probabilities?.[model.positive_class ?? predicted];

/** The options of a list whose rows have `predicted`, and perhaps `stored` and `probability`. */
export function showingPredicted(page, model, more = []) {
  const show = (value) => outcome(page.corpus, model, value), { positive_class: positive } = model;
  const title = positive === undefined ? "probability" : `probability of ${className(positive)}`;
  return {
    columns: [
      { key: "predicted", show },
      model.curves && { key: "probability", title, show: chance },
      ...more,
    ].filter(Boolean),
    footer: ({ predicted, stored, probability, outside }) =>
      h(
        "div.predicted",
        stored !== null && scoreLine("stored", show(stored)),
        scoreLine("predicted", show(predicted)),
        probability !== undefined && scoreLine(title, h("b", chance(probability))),
        outside && h("small.flag", OUTSIDE),
      ),
    omit: model.target,
    kernel: () => seenByModel(page, model),
    filterKey: "where",
  };
}

const block = (title, lead, ...content) =>
  h("div.panel.block", h("div", h("h3", title), h("small", lead)), content);

/** A square with both axes over at least `least` to `most`, and its diagonal. `draw` is given a
 * function that places a point, as path data. */
function chart([across, up], least, most, draw) {
  const rough = (most - least) / 6 || 1, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const first = Math.floor(least / step), steps = Math.ceil(most / step) - first || 1;
  const along = (value) => SIDE * (value / step - first) / steps;
  const at = ([x, y]) => `${along(x).toFixed(1)} ${(SIDE - along(y)).toFixed(1)}`;
  const turned = (x, y, text) => svg("text", { transform: "rotate(-90)", x: -y, y: x }, text);
  const ticks = range(steps + 1).map((i) => (first + i) * step).map((tick) => [
    svg("text", { x: along(tick), y: SIDE + 16 }, figure(tick, 6)),
    turned(-8, SIDE - along(tick), figure(tick, 6)),
  ]);
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: `-40 -16 ${SIDE + 60} ${SIDE + 56}`,
      role: "img",
      "aria-label": `${up}, by ${across.toLowerCase()}`,
    },
    svg("path", { class: "axes", d: `M0 0H${SIDE}V${SIDE}H0ZM0 ${SIDE}L${SIDE} 0` }),
    ticks,
    svg("text", { x: SIDE / 2, y: SIDE + 35 }, across),
    turned(-27, SIDE / 2, up),
    draw(at),
  );
}

function rocCurves(corpus, { curves, positive_class: positive }) {
  const shown = curves.filter((each) => each.class === (positive ?? each.class)).slice(
    0,
    MOST_CURVES,
  );
  const colourOf = classColours(corpus);
  const draw = (at) =>
    shown.map(({ class: name, roc }) =>
      svg("path", { class: "curve", stroke: colourOf(name), d: `M${roc.map(at).join("L")}` })
    );
  const key = shown.map(({ class: name, roc_auc: area }) =>
    chip(className(name), colourOf(name), h("small", area?.toFixed(3)))
  );
  return block(
    "ROC curve",
    "The nearer to the top left, the better. The diagonal is guessing.",
    chart(["False positive rate", "True positive rate"], 0, 1, draw),
    h(
      "div.legend",
      key,
      positive === undefined && curves.length > MOST_CURVES &&
        h("small", `The first ${MOST_CURVES} classes.`),
    ),
  );
}

function fitChart(predictions) {
  const stride = Math.ceil(predictions.length / MOST_DOTS);
  const points = predictions.filter((_, i) => i % stride === 0).map((
    each,
  ) => [each.value, each.predicted]);
  const draw = (at) =>
    svg("path", { class: "dots", d: points.map((each) => `M${at(each)}h0`).join("") });
  return block(
    "Predicted against stored",
    `A dot for ${
      stride > 1 ? `one graph in ${stride}` : "each graph"
    }. Those on the diagonal are exact.`,
    chart(["Stored", "Predicted"], Math.min(...points.flat()), Math.max(...points.flat()), draw),
  );
}

function confusionTable({ classes, confusion }) {
  const rows = confusion.map((counts, i) => {
    const cells = counts.map((count, j) => {
      const share = count / (sum(counts) || 1), hue = i === j ? "--accent" : "--danger";
      const background = `color-mix(in srgb, var(${hue}) ${count && 8 + 42 * share}%, var(--page))`;
      return h(
        count ? "td" : "td.muted",
        { style: { background }, title: percent(share) },
        whole(count),
      );
    });
    return h("tr", h("th", { scope: "row" }, className(classes[i])), cells);
  });
  const headings = h("tr", h("th"), classes.map((name) => h("th", className(name))));
  return block(
    "Confusion matrix",
    "Each row is a true class, and each column a predicted one.",
    h("div.sideways", h("table.confusion", h("thead", headings), h("tbody", rows))),
  );
}

/** The graphs that got the wrong class, or the numbers that were furthest out. */
function mistakes(page, result) {
  const { corpus } = page;
  const all = result.predictions.map(({ id, class: name, value, predicted, probabilities }) => ({
    id,
    predicted,
    stored: name ?? value,
    probability: probabilityOf(result, predicted, probabilities),
  }));
  const error = ({ predicted, stored }) => Math.abs(predicted - stored);
  const rows = classifies(result)
    ? all.filter(({ predicted, stored }) => predicted !== stored)
    : all.sort((a, b) => error(b) - error(a)).slice(0, MOST_ERRORS);
  return rows.length > 0 && [
    h("h2", classifies(result) ? counted(rows.length, "mistake") : "The largest errors"),
    graphList(page, {
      source: (filter, signal) => withFields(corpus, rows, filter, signal),
      name: `${corpus.name}-mistakes`,
      ...showingPredicted(page, result),
    }),
  ];
}

function settingsOf(title, { name }, settings) {
  const textOf = (value) => typeof value === "number" ? figure(value) : value?.name ?? value;
  const parts = Object.entries(settings).filter(([key]) => !["name", "calibration"].includes(key))
    .map(([key, value]) => h("small", `${key}: ${[value].flat().map(textOf).join(" / ")}`));
  return h("p.legend", h("b", `${title} ${name}`), parts);
}

/** A model that 0.1.0 stored has one grid, and no `searched` or `metric`. */
function searchOf({ best, grid, searched = [{ kernel: best.kernel, grid }], metric = null }) {
  const { kernel, C, plus } = best, names = kernel.name + (plus ? ` + ${plus.kernel.name}` : "");
  return h(
    "details",
    h("summary", `Kernel: ${names}`, searched.length > 1 && `, chosen from ${searched.length}`),
    settingsOf("Chose", kernel, { C, ...kernel }),
    plus && settingsOf("Summed with", plus.kernel, plus.kernel),
    searched.map((each) => settingsOf("Searched", each.kernel, each.grid)),
    metric &&
      h(
        "p.muted",
        `The choice was by ${
          metric.replace("_", " ").replace(/roc auc|rmse|mae/, (text) => text.toUpperCase())
        }.`,
      ),
  );
}

/** What the scores are for, as a claim and its grounds. 0.1.0 split at random. */
function splitOf({ split, groups, group_count: count }) {
  const unseen = "Each was predicted by a model that had";
  switch (split) {
    case "scaffold":
      return [
        "Tested on new scaffolds.",
        `${unseen} never seen its scaffold. There are ${whole(count)} scaffolds.`,
      ];
    case "identical":
      return [
        "Tested on new graphs.",
        `${unseen} seen no copy of it, but perhaps close relatives.`,
      ];
    case "field":
      return [
        `Tested on new values of ${fieldTitle(groups)}.`,
        `${unseen} seen no graph with its value.`,
      ];
    case "listed":
      return ["Tested on the folds that were listed.", `${unseen} seen only the other folds.`];
  }
  return [
    "Tested on a random split.",
    `${unseen} perhaps seen copies or close relatives of it, so new graphs may do worse.`,
  ];
}

function scoresOf(result) {
  if (!classifies(result)) {
    return [
      ["RMSE", figure(result.rmse), "root mean squared error"],
      ["MAE", figure(result.mae), "mean absolute error"],
      ["R²", result.r2?.toFixed(3) ?? "none", "guessing the mean gives 0"],
    ];
  }
  const { positive_class: positive } = result;
  const shares = classShares(result), guess = shares.get(positive) ?? 1 / shares.size;
  const ranks = (title, score, byChance) =>
    typeof score === "number" && [title, score.toFixed(3), `guessing gives ${byChance.toFixed(2)}`];
  return [
    ranks("ROC AUC", result.roc_auc, 0.5),
    ranks(
      `Average precision${positive === undefined ? "" : `, ${className(positive)}`}`,
      result.average_precision,
      guess,
    ),
    [
      "Accuracy",
      percent(result.accuracy),
      `guessing gives ${percent(Math.max(...shares.values()))}`,
    ],
    [
      "Balanced accuracy",
      percent(result.balanced_accuracy),
      `guessing gives ${percent(1 / shares.size)}`,
    ],
  ];
}

export function report(page, title, result) {
  const { target, graphs, folds, skipped, predictions } = result,
    [claim, grounds] = splitOf(result);
  const cautions = [
    ...result.warnings,
    result.optimistic &&
    "The scores are too high: the parameters were chosen on the graphs that tested them.",
  ].filter(Boolean);
  const extent = `${counted(graphs, "graph")} in ${folds} folds${
    skipped ? `, leaving out ${whole(skipped)} with no value` : ""
  }.`;
  const charts = [
    result.curves && rocCurves(page.corpus, result),
    classifies(result)
      ? result.classes.length <= MOST_CLASSES && confusionTable(result)
      : predictions && fitChart(predictions),
  ];
  return [
    h(
      "div.report",
      h(
        "div.panel.block",
        h("h2", `${title}: ${fieldTitle(target)}`),
        stats(scoresOf(result)),
        h("p.split", h("strong", claim), ` ${extent} ${grounds}`),
        warningNote(cautions),
        searchOf(result),
      ),
      charts,
    ),
    predictions && mistakes(page, result),
  ];
}
