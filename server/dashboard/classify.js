// Evaluates an SVM, and trains it into a model.
import { call, corpusPath, get, modelPath, post } from "./api.js";
import { isChemistry } from "./colours.js";
import { h } from "./dom.js";
import { fieldTitle, metaKeys, metaValue } from "./fields.js";
import { filterForm } from "./filter_form.js";
import { jobView } from "./job.js";
import { kernelForm } from "./kernel_form.js";
import { goTo } from "./page.js";
import { predicting } from "./predict.js";
import { report } from "./report.js";
import { button, dialog, empty, field, folded, segments, showProblem } from "./widgets.js";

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
const FOLDS = [3, 5, 10];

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
