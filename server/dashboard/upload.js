// Uploads a file, and turns each refusal that an option would cure into a question.
import { call, corpusPath, get, queryOf, send, upload } from "./api.js";
import { askAbout, namesIn } from "./columns.js";
import { curlOf } from "./curl.js";
import { counted, fill, h, whole } from "./dom.js";
import { address, currentAddress, goTo } from "./page.js";
import { button, problemLines, problemNote, showProblem } from "./widgets.js";

const status = h("div.status", { "aria-live": "polite" }); // It outlasts the view, as an upload does.

/** A question, and answers that are each some text with the options to send the file again with. */
function remedyFor(error, options) {
  const labels = (key, ...others) =>
    [...namesIn(error).map((name) => [name, name]), ...others, ["No labels", "none"]]
      .map(([text, value]) => [text, { [key]: value }]);
  switch (error.code) {
    case "node_label_needed":
      return {
        question: "Which attribute is a vertex's label?",
        answers: labels("node_label", ["Its degree", "degree"]),
      };
    case "edge_label_needed":
      return { question: "Which attribute is an edge's label?", answers: labels("edge_label") };
    case "unknown_format":
      return {
        error,
        question: "What does the file hold?",
        answers: [["An edge a line", { format: "edges" }], ["A SMILES a line", { format: "smi" }]],
      };
    case "directed_graph":
      return {
        question: "The file has directed edges, which were refused.",
        answers: [["Ignore directions", { direction: "ignore" }]],
      };
  }
  if (!error.line || options.on_error) return { error };
  return {
    error,
    question: "Store the rest?",
    answers: [["Skip the bad graphs", { on_error: "skip" }]],
  };
}

const failureNote = (...reasons) =>
  h("div.problem", { role: "alert" }, h("strong", "Nothing was stored."), reasons);

function receipt(name, { inserted, replaced, skipped, errors = [], warnings }) {
  const reasons = errors.slice(0, 3).map(({ line, detail }) => h("p", `Line ${line}: ${detail}`));
  if (!inserted && !replaced) {
    return failureNote(
      h("p", skipped ? "No graph could be read." : "The file has no graphs."),
      reasons,
    );
  }
  const asides = [
    replaced && `replaced ${whole(replaced)}`,
    skipped && `skipped ${whole(skipped)}`,
  ];
  return h(
    "div.notice",
    { "data-corpus": name },
    h(
      "strong",
      [`Added ${counted(inserted, "graph")} to “${name}”`, ...asides].filter(Boolean).join(", ") +
        ". ",
    ),
    h("a", { href: address("browse", { corpus: name }) }, "Browse them"),
    warnings.map((text) => h("p.muted", text)),
    reasons,
  );
}

const isHome = () => currentAddress().view === "";

async function store(page, file, name, options = {}) {
  const path = corpusPath(name, "graphs") + queryOf(options), stop = new AbortController();
  const bar = h("progress", { value: 0, "aria-label": "Upload" }),
    stage = h("span", `Sending ${file.name}`);
  const cancel = button("Cancel", () => stop.abort());
  const onProgress = (share) => {
    bar.value = share;
    if (share < 1) return;
    bar.removeAttribute("value");
    stage.textContent = `Storing ${file.name}`;
    cancel.remove();
  };
  page.request = { method: "POST", path, file: file.name };
  fill(status, h("div.progress", stage, bar, cancel));
  if (!isHome()) goTo("#/");
  try {
    fill(status, receipt(name, await upload(path, file, onProgress, stop.signal)));
    if (isHome()) goTo(address("", { corpus: name }));
  } catch (refusal) {
    const { error, question, answers } = remedyFor(refusal, options);
    const choices = answers?.map(([text, more]) =>
      button(text, () => store(page, file, name, { ...options, ...more }))
    );
    // Without the server's word, a broken connection may have stored the file or not.
    const note = error?.code ? failureNote(problemLines(error)) : error && problemNote(error);
    const asked = question &&
      h("div.notice.caution", h("strong", question), h("div.choices", choices));
    fill(status, note, asked);
    choices?.[0].focus();
  }
}

async function offer(page, file) {
  const { corpora } = await call(get("v1/corpora"));
  const answer = await askAbout(file, corpora.map(({ name }) => name));
  if (answer) await store(page, file, answer.name, answer.options);
}

/** A file may be dropped on any view. */
export function acceptDrops(currentPage) {
  const onDrag = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type !== "drop") return;
    const { files } = event.dataTransfer;
    if (files.length !== 1) showProblem(new Error("Drop one file at a time."));
    else offer(currentPage(), files[0]).catch(showProblem);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);
}

async function loadSample(page) {
  const text = await (await send(get("dashboard/sample.csv"))).blob();
  await store(page, new File([text], "sample.csv"), "sample");
}

export function uploader(page) {
  const chooser = h("input", {
    type: "file",
    hidden: true,
    onchange() {
      if (chooser.files[0]) offer(page, chooser.files[0]).catch(showProblem);
      chooser.value = "";
    },
  });
  const isNew = !page.corpora.length,
    hasSample = page.corpora.some(({ name }) => name === "sample");
  const sample = () => loadSample(page).catch((error) => fill(status, problemNote(error)));
  const zone = h(
    isNew ? "div.dropzone.large" : "div.dropzone",
    h(
      "div",
      h("strong", "Drop a file of graphs on any page"),
      h(
        "p.muted",
        "SMILES, CSV, SD files, GraphML, GEXF, GXL, edge lists, JSON, or a TUDataset or OGB zip",
      ),
    ),
    h(
      "div.choices",
      !hasSample && button("Load the sample", sample, isNew ? ".primary" : ""),
      button("Choose a file", () => chooser.click()),
    ),
    chooser,
  );
  const last = status.querySelector("[data-corpus]");
  if (last?.dataset.corpus !== page.corpus?.name) last?.remove();
  const command = curlOf({
    method: "POST",
    path: corpusPath("mine", "graphs"),
    file: "graphs.jsonl",
  });
  return [
    zone,
    status,
    isNew && h("div.terminal", h("p.muted", "Or from a terminal"), h("pre.command", command)),
  ];
}
