// How well an evaluation or a model did.
import { classChip, className } from "./colours.js";
import { counted, figure, h, percent, whole } from "./dom.js";
import { withFields } from "./fields.js";
import { sum } from "./geometry.js";
import { graphList } from "./list.js";
import { stats } from "./widgets.js";

const MOST_CLASSES = 40;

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
  return h(
    "div.panel.block",
    h(
      "div",
      h("h3", "Confusion matrix"),
      h("small", "Each row is a true class, and each column a predicted one."),
    ),
    h("div.sideways", h("table.confusion", h("thead", headings), h("tbody", rows))),
  );
}

/** The options of a list whose rows have a class or a number as `predicted`. */
export function showingPredicted(corpus) {
  const show = (value) =>
    typeof value === "number" ? h("b", figure(value)) : classChip(corpus, value);
  return {
    columns: [{ key: "predicted", show }],
    footer: ({ predicted }) => h("div.score", h("small", "predicted"), show(predicted)),
    filterKey: "where",
  };
}

function mistakes(page, predictions) {
  const { corpus } = page;
  const rows = predictions.filter((each) => each.class !== each.predicted);
  return rows.length > 0 && [
    h("h2", counted(rows.length, "mistake")),
    graphList(page, {
      source: (filter, signal) => withFields(corpus, rows, filter, signal),
      name: `${corpus.name}-mistakes`,
      ...showingPredicted(corpus),
    }),
  ];
}

function parameters({ kernel: { name, calibration: _, ...settings }, C }) {
  const textOf = (value) =>
    [value].flat().map((each) => typeof each === "number" ? figure(each) : each?.name ?? each).join(
      " · ",
    );
  const tags = Object.entries({ ...settings, C }).map(([key, value]) =>
    h("span.tag", `${key}: ${textOf(value)}`)
  );
  return h("div.choices", h("small", "Best parameters"), h("span.tag", name), tags);
}

export function report(page, title, result) {
  const classifies = "accuracy" in result;
  const scores = classifies
    ? [["Accuracy", [percent(result.accuracy), h("small", ` ± ${percent(result.std)}`)]], [
      "Balanced accuracy",
      percent(result.balanced_accuracy),
    ]]
    : [["Root mean squared error", figure(result.rmse)], ["R²", figure(result.r2 ?? 0)]];
  return [
    h(
      "div.panel.block",
      h("h2", title),
      stats([...scores, ["Graphs", whole(result.graphs)], ["Folds", whole(result.folds)]]),
      parameters(result.best),
      result.warnings.map((text) => h("p.muted", text)),
    ),
    classifies && result.classes.length <= MOST_CLASSES && confusionTable(result),
    classifies && mistakes(page, result.predictions ?? []),
  ];
}
