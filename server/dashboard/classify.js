// Evaluates an SVM, trains it into a model, and predicts with that.
import { call, corpusPath, get, graphOf, post } from "./api.js";
import { card, labelKey } from "./card.js";
import { classChip, className, commonestFirst, isChemistry } from "./colours.js";
import { figure, h, percent, similarity } from "./dom.js";
import { fieldTitle, metaKeys, metaValue, rowOf, storedRows, textOf, valueAt } from "./fields.js";
import { filterForm } from "./filter_form.js";
import { jobView } from "./job.js";
import { kernelForm } from "./kernel_form.js";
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
  dialog,
  empty,
  field,
  folded,
  meter,
  row,
  segments,
  showProblem,
  stats,
  table,
  warningNote,
} from "./widgets.js";

const MODES = [["learn", "Learn"], ["one", "Predict one"], ["all", "Predict all"]];
const TUNINGS = [["auto", "The best of several"], ["search", "One, tuned"], [
  "fixed",
  "One, set by hand",
]];
const PROTOCOLS = [["nested", "Nested"], ["best-of-grid", "Best of grid"]];
const WEIGHTS = [["auto", "Favoured if needed"], ["balanced", "Always favoured"], [
  "none",
  "Never favoured",
]];
const FOLDS = [3, 5, 10], MOST_CLASSES = 10, NEIGHBOURS = 5;

const modelPath = ({ corpus }, ...parts) => corpusPath(corpus.name, "models", ...parts);

/** The task for each field that can be learnt, judged by the first graphs. Numbers other than 0 and
 * 1 are amounts, and any other values are classes if they recur. */
function tasksOf({ corpus, examples }) {
  const tasks = new Map(corpus.class_count ? [["class", "classification"]] : []);
  for (const key of metaKeys(examples)) {
    const values = examples.map((graph) => metaValue(graph, key)).filter((each) => each !== null);
    if (values.some((value) => typeof value === "object")) continue;
    const areAmounts = values.every((value) => typeof value === "number") &&
      values.some((value) => value !== 0 && value !== 1);
    if (areAmounts) tasks.set(`meta.${key}`, "regression");
    else if (new Set(values).size <= values.length / 2) tasks.set(`meta.${key}`, "classification");
  }
  return tasks;
}

const splitsOf = (corpus) => [
  ["auto", isChemistry(corpus) ? "New scaffolds" : "New graphs"],
  isChemistry(corpus) ? ["identical", "New molecules"] : ["scaffold", "New scaffolds"],
  ["none", "A random split"],
];

/** The server picks kernels if none is named, and searches the parameters that one leaves out. */
function studyOf({ corpus, kernels, state }, tasks) {
  const { kernel = corpus.kernel, tuning, target, groups, folds, protocol, filter } = state;
  const name = kernel.name ?? kernel, task = tasks.get(target);
  // A framework's base takes the parameters that the framework would otherwise have.
  const { defaults } = kernels.find((each) => each.name === name) ?? {};
  const fixed = { ...kernel.base ? { h: defaults.h } : defaults, ...kernel.name && kernel, name };
  const class_weight = task === "regression" ? undefined : state.weights;
  return {
    kernel: { search: name, fixed }[tuning],
    target,
    task,
    groups,
    folds,
    protocol,
    class_weight,
    filter,
  };
}

function training(page, models) {
  const tasks = tasksOf(page), targets = [...tasks.keys()], form = kernelForm(page);
  if (!targets.length) {
    return {
      render: () =>
        empty("Nothing to learn", "Give the graphs a class, or a number in their meta."),
    };
  }
  const { target = targets[0], kernel, tuning = kernel ? "search" : "auto" } = page.state;
  page.note({ target, tuning });

  const evaluation = () => post(corpusPath(page.corpus.name, "evaluate"), studyOf(page, tasks));
  const start = (request) =>
    call({ ...request, path: `${request.path}?async=true` }).then(
      ({ id }) => page.set({ job: id }),
      showProblem,
    );
  const train = async () => {
    const note = h("p.muted"),
      oninput = () =>
        note.textContent = models.includes(input.value)
          ? "This replaces the model of that name."
          : "It is evaluated, then fitted on every graph.";
    const input = h("input", { value: "model", required: true, oninput });
    oninput();
    if (!await dialog("Train a model", [field("Model name", input), note], "Train")) return;
    await start({ method: "PUT", path: modelPath(page, input.value), body: studyOf(page, tasks) });
  };
  const resultOf = (result) => {
    if (!result.name) return report(page, "Cross-validation", result);
    const href = page.link("classify", { model: result.name });
    return [
      h("p.notice", "The model is ready. ", h("a", { href }, "Predict with it")),
      report(page, `Model “${result.name}”`, result),
    ];
  };
  const render = () => {
    page.request = evaluation();
    form.hidden = page.state.tuning === "auto";
    form.classList.toggle("searched", page.state.tuning !== "fixed");
    if (page.state.job) return jobView(page.state.job, page.signal, resultOf);
    return empty(
      "How well can it be learnt?",
      "Evaluate tests predictions on graphs that were held back. Training also keeps a model to predict with.",
    );
  };
  const controls = [
    page.option("Learn", "target", targets.map((each) => [each, fieldTitle(each)])),
    page.option("Test on", "groups", splitsOf(page.corpus), "auto"),
    page.option("Kernel", "tuning", TUNINGS),
    form,
    folded(
      "Options",
      h(
        "div.parameters",
        page.option("Folds", "folds", FOLDS, 10),
        page.option("Protocol", "protocol", PROTOCOLS, "nested"),
        page.option("Rare classes", "weights", WEIGHTS, "auto"),
      ),
    ),
    filterForm(page),
    h(
      "div.choices",
      button("Evaluate", () => start(evaluation()), ".primary"),
      button("Train a model", train),
    ),
  ];
  return { controls, render };
}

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

function predicting(page, models) {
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

export async function classifyView(page) {
  const { models } = await call(get(modelPath(page)), page.left), { state } = page;
  const mode = "model" in state ? state.all ? "all" : "one" : "learn";
  const { controls, render } = (mode === "learn" ? training : predicting)(
    page,
    models.map(({ name }) => name),
  );
  const enter = (chosen) => {
    const to = { model: state.model ?? "", all: chosen === "all" || undefined };
    goTo(page.link("classify", chosen === "learn" ? {} : to));
  };
  const title = h(
    "div.title",
    h("h1", "Classify"),
    h("p.muted", "Learn a class or a number, and predict it."),
  );
  return [
    h("header.heading", title, segments("Task", MODES, mode, enter)),
    h("div.controls", controls),
    page.results(render),
  ];
}
