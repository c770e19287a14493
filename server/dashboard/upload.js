// Uploads a file, and turns each refusal that an option would cure into a question.
import { corpusPath, get, send, upload } from "./api.js";
import { curlOf } from "./curl.js";
import { counted, fill, h, whole } from "./dom.js";
import { address, goTo } from "./page.js";
import { button, dialog, field, problemNote } from "./widgets.js";

const status = h("div.status", { "aria-live": "polite" }); // It outlasts the view, as an upload does.

/** The attributes that the server's message lists. */
const candidates = ({ detail }) =>
  [...(detail.match(/They have (.*)\. Name the label/)?.[1] ?? "").matchAll(/"(.*?)"(?:, |$)/g)]
    .map((found) => found[1]);

/** A question, and answers that are each some text with the options to send the file again with. */
function remedyFor(error, options) {
  const labels = (key, ...others) =>
    [...candidates(error).map((name) => [name, name]), ...others, ["No labels", "none"]]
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
    question: "Nothing was stored.",
    answers: [["Skip the bad graphs", { on_error: "skip" }]],
  };
}

function receipt(name, { inserted, replaced, skipped, errors = [], warnings }) {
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
    errors.slice(0, 3).map((error) => h("p.muted", `Line ${error.line}: ${error.detail}`)),
  );
}

async function store(page, file, name, options = {}) {
  const query = String(new URLSearchParams(options)), stop = new AbortController();
  const path = corpusPath(name, "graphs") + (query && "?" + query);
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
  try {
    fill(status, receipt(name, await upload(path, file, onProgress, stop.signal)));
    if (status.isConnected) goTo(address("", { corpus: name }));
  } catch (refusal) {
    const { error, question, answers } = remedyFor(refusal, options);
    const choices = answers?.map(([text, more]) =>
      button(text, () => store(page, file, name, { ...options, ...more }))
    );

    fill(
      status,
      error && problemNote(error),
      question && h("div.notice", h("strong", question), h("div.choices", choices)),
    );
    choices?.[0].focus();
  }
}

async function offer(page, file) {
  if (!file) return;
  const note = h("p.muted"), names = page.corpora.map(({ name }) => name);
  const oninput = () =>
    note.textContent = names.includes(input.value)
      ? "This corpus exists. Its graphs stay, except those with the same id as a new one."
      : "This makes a new corpus.";
  const input = h("input", {
    value: file.name.replace(
      /(\.(jsonl?|ndjson|cyjs|smi|[ct]sv|sdf|mol|graphml|gexf|gxl|txt|zip|gz))+$/i,
      "",
    ),
    required: true,
    oninput,
  });
  oninput();
  if (await dialog(`Upload ${file.name}`, [field("Corpus name", input), note], "Upload")) {
    store(page, file, input.value);
  }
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
      offer(page, chooser.files[0]);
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
      h("strong", "Drop a file of graphs here"),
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
  const onDrag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") offer(page, event.dataTransfer.files[0]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, onDrag, { signal: page.left });
  }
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
