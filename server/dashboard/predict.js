// Shows a model's prediction for one graph, or for the whole corpus.
import { call, get, graphOf, modelPath, post } from "./api.js";
import { card, labelKey } from "./card.js";
import { classChip, className, commonestFirst } from "./colours.js";
import { figure, h, percent, similarity } from "./dom.js";
import { fieldTitle, rowOf, storedRows, textOf, valueAt } from "./fields.js";
import { graphList } from "./list.js";
import { goTo } from "./page.js";
import { picker } from "./picker.js";
import {
  chance,
  classifies,
  classShares,
  outcome,
  OUTSIDE,
  probabilityOf,
  report,
  scoreLine,
  showingPredicted,
} from "./report.js";
import { seenByModel } from "./seen.js";
import {
  button,
  confirmedDelete,
  empty,
  meter,
  row,
  stats,
  table,
  warningNote,
} from "./widgets.js";

const MOST_CLASSES = 10, NEIGHBOURS = 5;

/** Why a class may be predicted although another is more probable. */
function leaning(model) {
  if (model.class_weight !== "balanced") return null;
  const [name, share] = [...classShares(model)].sort((a, b) => a[1] - b[1])[0];
  return `To miss fewer of them, the model favours rare classes, and may predict one that is not the most probable. Only ${
    percent(share)
  } of its training graphs are ${className(name)}.`;
}

/** A model that 0.1.0 stored has scores, but no probabilities. */
function classTable(corpus, model, { class: predicted, scores, probabilities }) {
  const shares = classShares(model), ranked = commonestFirst(probabilities ?? scores);
  const cells = (amount, name) =>
    probabilities
      ? [h("div.odds", h("b", chance(amount)), meter(amount)), chance(shares.get(name))]
      : [figure(amount)];
  const rows = ranked.filter(([name], i) => i < MOST_CLASSES || name === predicted)
    .map(([name, amount]) => row([classChip(corpus, name), ...cells(amount, name)]));
  return [
    table(["Class", ...probabilities ? ["Probability", "In training"] : ["Score"]], rows),
    ranked[0][1] > (probabilities ?? scores)[predicted] &&
    h("p.notice", leaning(model) ?? "The classes are too close to call."),
  ];
}

function verdict({ corpus }, model, prediction, stored) {
  const { class: name, value, id, neighbours, probabilities } = prediction;
  const named = (each) =>
    !classifies(model) && typeof each === "number" ? figure(each) : className(textOf(each));
  return h(
    "div.listing",
    stats([
      [
        "Predicted",
        named(name ?? value),
        !classifies(model) && `typically out by ${figure(model.mae, 2)}`,
      ],
      probabilities && ["Its probability", chance(probabilities[name])],
      stored !== null && ["Stored", named(stored)],
    ]),
    prediction.outside_domain &&
      warningNote([
        `${OUTSIDE}: it is outside the model's domain, so this is little better than a guess.`,
      ]),
    classifies(model) && classTable(corpus, model, prediction),
    neighbours?.some((each) => each.id === id) &&
      h("p.muted", "The model was trained on this graph, so it is no test of the model."),
    !neighbours &&
      h(
        "p.muted",
        "This model is from version 0.1.0. Train it again for probabilities and nearest graphs.",
      ),
  );
}

function nearest(page, model, query, neighbours) {
  const { corpus } = page, kernel = seenByModel(page, model);
  const cardOf = ({ id, similarity: value, ...known }) => {
    const footer = h(
      "div.predicted",
      scoreLine(fieldTitle(model.target), outcome(corpus, model, known.class ?? known.value)),
      scoreLine("similarity", h("b", similarity(value))),
      meter(value),
    );
    const href = page.link("compare", { a: query, b: id });
    return card(page, { id }, { href, footer, kernel, omit: model.target });
  };
  return [
    h("div.toolbar", h("h2", "Nearest training graphs"), labelKey(page, kernel)),
    model.revision !== corpus.revision &&
    h("p.muted", "The corpus has changed since training. These are drawn as it has them today."),
    neighbours.length
      ? h("div.cards", neighbours.map(cardOf))
      : h("p.muted", "None has anything in common with this graph."),
  ];
}

async function onePrediction(page, model) {
  const { corpus, signal, state: { query } } = page;
  const request = post(modelPath(page, model.name, "predict"), {
    queries: [query],
    neighbours: NEIGHBOURS,
  });
  const { predictions: [prediction], warnings } = await page.ask(request);
  const stored = valueAt(await graphOf(corpus, query, signal), model.target);
  return [
    warningNote(warnings),
    h(
      "div.prediction",
      card(page, rowOf(query), { kernel: seenByModel(page, model) }),
      verdict(page, model, prediction, stored),
    ),
    prediction.neighbours && nearest(page, model, query, prediction.neighbours),
    report(page, `Model “${model.name}”`, model),
  ];
}

const NEAREST_COLUMNS = [
  { key: "outside", title: "outside domain", show: (is) => is ? h("small.flag", "yes") : "no" },
  { key: "nearest", title: "nearest other in training" },
  { key: "similarity", show: similarity },
];

/** The corpus's graphs, each with what the model says of it beside what is stored. */
function allPredictions(page, model) {
  const { corpus } = page, path = modelPath(page, model.name, "predict");
  const predicted = (row, { class: name, value, probabilities, outside_domain, neighbours }) => {
    const other = neighbours?.find(({ id }) => id !== row.id);
    return {
      ...row,
      predicted: name ?? value,
      stored: valueAt(row, model.target),
      probability: probabilityOf(model, name, probabilities),
      outside: outside_domain,
      nearest: other?.id,
      similarity: other?.similarity,
    };
  };
  const note = h(
    "p.muted",
    "Graphs that the model was trained on come out better than new ones will. ",
    leaning(model),
  );
  async function* source(filter, signal) {
    page.request = post(path, { filter, format: "csv" });
    for await (const { rows, ...batch } of storedRows(corpus, filter, signal)) {
      const asked = post(path, { queries: rows.map(({ id }) => id), neighbours: 2 });
      const { predictions, warnings } = rows.length ? await call(asked, signal) : batch;
      yield {
        ...batch,
        note,
        warnings,
        rows: rows.map((row, i) => predicted(row, predictions[i])),
      };
    }
  }
  return graphList(page, {
    source,
    name: `${corpus.name}-${model.name}`,
    href: ({ id }) => page.link("classify", { model: model.name, query: id }),
    ...showingPredicted(page, model, "least_similarity" in model ? NEAREST_COLUMNS : []),
  });
}

export function predicting(page, models) {
  if (!models.length) return { render: () => empty("There is no model yet", "Train one first.") };
  const { model, all, query = all ? undefined : page.examples[0].id } = page.state;
  page.note({ model: model || models[0], query });
  const remove = async () => {
    const { model } = page.state;
    if (
      await confirmedDelete(
        model,
        "The corpus stays as it is.",
        () => call({ method: "DELETE", path: modelPath(page, model) }),
      )
    ) {
      goTo(page.link("classify", { model: "" }));
    }
  };
  const render = async () =>
    (all ? allPredictions : onePrediction)(
      page,
      await page.ask(get(modelPath(page, page.state.model))),
    );
  const controls = [
    page.option("Model", "model", models),
    !all && picker(page, "query", "Graph"),
    button("Delete the model", remove),
  ];
  return { controls, render };
}
