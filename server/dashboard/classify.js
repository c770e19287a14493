// Evaluates an SVM, trains it into a model, and predicts with that.
import { call, corpusPath, get, post } from "./api.js";
import { card } from "./card.js";
import { chip, classColours, className, commonestFirst } from "./colours.js";
import { figure, h } from "./dom.js";
import { fieldTitle, rowOf, storedRows } from "./fields.js";
import { filterForm } from "./filter_form.js";
import { jobView } from "./job.js";
import { kernelForm } from "./kernel_form.js";
import { graphList } from "./list.js";
import { goTo } from "./page.js";
import { picker } from "./picker.js";
import { report, showingPredicted } from "./report.js";
import {
  button,
  confirmedDelete,
  dialog,
  empty,
  field,
  meter,
  row,
  segments,
  showProblem,
  stats,
  table,
} from "./widgets.js";

const TUNINGS = [["search", "Search for the best"], ["fixed", "Set by hand"]];
const PROTOCOLS = [["nested", "Nested"], ["best-of-grid", "Best of grid"]];
const FOLDS = [3, 5, 10], MOST_SCORES = 10;

const modelPath = ({ corpus }, ...parts) => corpusPath(corpus.name, "models", ...parts);

/** The class, and whichever members of meta are numbers. */
function targetsOf({ corpus, examples }) {
  const numeric = examples.flatMap(({ meta = {} }) =>
    Object.keys(meta).filter((key) => typeof meta[key] === "number")
  );
  return [
    ...new Set([...corpus.class_count ? ["class"] : [], ...numeric.map((key) => `meta.${key}`)]),
  ];
}

/** The server searches every parameter that the kernel leaves out. */
function studyOf(
  { corpus, kernels, state: { kernel = corpus.kernel, tuning, target, folds, protocol, filter } },
) {
  const name = kernel.name ?? kernel,
    defaults = kernels.find((each) => each.name === name)?.defaults;
  const fixed = { ...defaults, ...kernel.name && kernel };
  const task = target === "class" ? "classification" : "regression";
  return { kernel: tuning === "fixed" ? fixed : name, target, task, folds, protocol, filter };
}

function training(page, models) {
  const targets = targetsOf(page), form = kernelForm(page);
  if (!targets.length) {
    return {
      render: () =>
        empty("Nothing to learn", "Give the graphs a class, or a number in their meta."),
    };
  }
  page.note({ target: page.state.target ?? targets[0] });

  const evaluation = () => post(corpusPath(page.corpus.name, "evaluate"), studyOf(page));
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
    await start({ method: "PUT", path: modelPath(page, input.value), body: studyOf(page) });
  };
  const outcome = (result) => {
    if (!result.name) return report(page, "Cross-validation", result);
    const href = page.link("classify", { model: result.name });
    return [
      h("p.notice", "The model is ready. ", h("a", { href }, "Predict with it")),
      report(page, `Model “${result.name}”`, result),
    ];
  };
  const render = () => {
    page.request = evaluation();
    form.classList.toggle("searched", page.state.tuning !== "fixed");
    if (page.state.job) return jobView(page.state.job, page.signal, outcome);
    return empty(
      "How well can it be learnt?",
      "Evaluate cross-validates an SVM on this kernel. Training also keeps the best one as a model.",
    );
  };
  const controls = [
    form,
    page.option("Learn", "target", targets.map((each) => [each, fieldTitle(each)])),
    page.option("Folds", "folds", FOLDS, 10),
    page.option("Tuning", "tuning", TUNINGS, "search"),
    page.option("Protocol", "protocol", PROTOCOLS, "nested"),
    filterForm(page),
    h(
      "div.choices",
      button("Evaluate", () => start(evaluation()), ".primary"),
      button("Train a model", train),
    ),
  ];
  return { controls, render };
}

function verdict(page, { class: name, value, scores }) {
  if (!scores) return stats([["Predicted", figure(value)]]);
  const ranked = commonestFirst(scores), colourOf = classColours(page.corpus);
  const [top, bottom] = [ranked[0][1], ranked.at(-1)[1]];
  const rows = ranked.slice(0, MOST_SCORES).map(([each, score]) =>
    row([
      chip(className(each), colourOf(each)),
      meter((score - bottom) / (top - bottom || 1)),
      figure(score),
    ])
  );
  return h(
    "div.listing",
    stats([["Predicted", className(name)]]),
    table(["Class", "", "Score"], rows),
  );
}

/** The corpus's graphs, each with what the model says of it beside what is stored. */
function predictionList(page, model) {
  const { corpus } = page;
  async function* source(filter, signal) {
    for await (const batch of storedRows(corpus, filter, signal)) {
      const queries = batch.rows.map(({ id }) => id);
      const { predictions = [] } = queries.length
        ? await call(post(modelPath(page, model, "predict"), { queries }), signal)
        : {};
      predictions.forEach((each, i) => batch.rows[i].predicted = each.class ?? each.value);
      yield batch;
    }
  }
  return graphList(page, { source, name: `${corpus.name}-${model}`, ...showingPredicted(corpus) });
}

function predicting(page, models) {
  if (!models.length) return { render: () => empty("There is no model yet", "Train one first.") };
  page.note({
    model: page.state.model || models[0],
    query: page.state.query ?? page.examples[0].id,
  });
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
  const render = async () => {
    const { model, query } = page.state, about = await page.ask(get(modelPath(page, model)));
    const { predictions } = await page.ask(
      post(modelPath(page, model, "predict"), { queries: [query] }),
    );
    return [
      h("div.prediction", card(page, rowOf(query)), verdict(page, predictions[0])),
      report(page, `Model “${model}”`, about),
      h("h2", "Predictions for the corpus"),
      predictionList(page, model),
    ];
  };
  const controls = [
    page.option("Model", "model", models),
    picker(page, "query", "Graph"),
    button("Delete the model", remove),
  ];
  return { controls, render };
}

export async function classifyView(page) {
  const { models } = await call(get(modelPath(page)), page.left);
  const predicts = "model" in page.state;
  const { controls, render } = (predicts ? predicting : training)(
    page,
    models.map(({ name }) => name),
  );
  const modes = segments(
    "Task",
    [[false, "Learn"], [true, "Predict"]],
    predicts,
    (chosen) => goTo(page.link("classify", chosen ? { model: "" } : {})),
  );
  return page.workbench("Classify", "Learn classes or numbers from the graphs, with an SVM.", [
    modes,
    controls,
  ], render);
}
