// Asks where a file is to go and, for a table of molecules, what its columns mean.
import { corpusPath, queryOf, upload } from "./api.js";
import { fill, h } from "./dom.js";
import { isMadeUp, isSmilesKey, metaKeys, metaValue, textOf } from "./fields.js";
import { dialog, field, row, select, table } from "./widgets.js";

const HEAD_BYTES = 64 << 10, MOST_CLASSES = 10, PREVIEW_ROWS = 3, MOST_PREVIEW_COLUMNS = 12;
const ENDINGS = /(\.(jsonl?|ndjson|cyjs|smi|[ct]sv|sdf|mol|graphml|gexf|gxl|txt|zip|gz))+$/i;

/** The columns or attributes that the server's refusal lists. */
export function namesIn({ detail = "" }) {
  const list = detail.match(/(?:They have|header has) (.*)\. Name /s)?.[1] ?? "";
  return [...list.matchAll(/"(.*?)"(?:, |$)/g)].map((found) => found[1]);
}

/** The file's first bytes, inflated. They may end within a record. */
async function headOf(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  if (first !== 0x1f || second !== 0x8b) return file.slice(0, HEAD_BYTES);
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader(), parts = [];
  for (let size = 0, next; size < HEAD_BYTES && !(next = await reader.read()).done;) {
    size += parts[parts.push(next.value) - 1].length;
  }
  reader.cancel();
  return new Blob(parts).slice(0, HEAD_BYTES);
}

/** The first molecules of a table or an SD file, as the server would read them, or else none. */
async function tryReading(file, name, options) {
  const head = await headOf(file);
  if (/^\s*({|<|\[\s*{|PK\W)/.test(await head.text())) return [];
  const query = queryOf({ ...options, on_error: "skip" });
  const { graphs } = await upload(corpusPath(name, "convert") + query, head);
  return graphs.slice(0, head.size < HEAD_BYTES ? undefined : -1).filter(({ meta }) =>
    meta?.smiles
  );
}

/** Where the file names no id or class itself: a column of names, and the only one of few values. */
function guessesFor(graphs, keys) {
  const values = (key) => graphs.flatMap((graph) => metaValue(graph, key) ?? []);
  const distinct = (key) => new Set(values(key)).size;
  const ids = keys.filter((key) =>
    /name|title|id$/i.test(key) && distinct(key) > 0.8 * graphs.length
  );
  const classes = keys.filter((key) =>
    distinct(key) > 1 && distinct(key) <= Math.min(MOST_CLASSES, values(key).length / 5)
  );
  return {
    id_column: isMadeUp(graphs[0].id) ? ids[0] : undefined,
    class_column: graphs[0].class === undefined && classes.length === 1 ? classes[0] : undefined,
  };
}

/** Fills `options` from the choices that it shows. */
function columnChoices(graphs, options) {
  const keys = metaKeys(graphs).filter((key) => key !== "smiles");
  Object.assign(options, guessesFor(graphs, keys));
  const choice = (title, option, otherwise) =>
    field(
      title,
      select([[undefined, otherwise], ...keys], options[option], (key) => options[option] = key),
    );
  const shown = [...keys.slice(0, MOST_PREVIEW_COLUMNS), "smiles"];
  const lines = graphs.slice(0, PREVIEW_ROWS).map((graph) =>
    row(shown.map((key) => textOf(metaValue(graph, key))))
  );
  return keys.length > 0 && [
    h(
      "div.parameters",
      choice("Id or name", "id_column", isMadeUp(graphs[0].id) ? "Make ids up" : "The file's own"),
      choice("Class", "class_column", graphs[0].class === undefined ? "None" : "The file's own"),
    ),
    table(shown, lines),
    h("small", "The other columns are kept as fields, to filter, sort and colour by."),
  ];
}

/** Resolves to the corpus's `name` and the upload's `options`, or to nothing if cancelled. */
export async function askAbout(file, names) {
  const note = h("p.muted"), [molecules, columns] = [h("div.contents"), h("div.contents")];
  const oninput = () =>
    note.textContent = names.includes(input.value)
      ? "This corpus exists. Its graphs stay, except those with the same id as a new one."
      : "This makes a new corpus.";
  const input = h("input", { value: file.name.replace(ENDINGS, ""), required: true, oninput });
  let options;
  // A file that cannot be previewed is sent as it is, and the upload then says what is wrong.
  async function preview(smiles_column) {
    options = smiles_column ? { smiles_column } : {};
    try {
      const graphs = await tryReading(file, input.value || "new", options);
      fill(columns, graphs.length > 0 && columnChoices(graphs, options));
    } catch (error) {
      fill(columns);
      const candidates = namesIn(error).filter(isSmilesKey);
      if (smiles_column || !candidates.length) return;
      fill(molecules, field("SMILES", select(candidates, candidates[0], preview)));
      await preview(candidates[0]);
    }
  }
  oninput();
  await preview();
  const content = [field("Corpus name", input), note, molecules, columns];
  if (await dialog(`Upload ${file.name}`, content, "Upload")) return { name: input.value, options };
}
