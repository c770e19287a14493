// Chooses a graph: a stored one by its id or at random, a SMILES, or one that is pasted or edited.
import { call, corpusPath, graphOf, post } from "./api.js";
import { h } from "./dom.js";
import { editGraph } from "./editor.js";
import { randomId } from "./sampling.js";
import { button, showProblem } from "./widgets.js";

/** Typed text is an id, unless no graph has that id and it reads as a SMILES. */
async function referenceFor(corpus, text) {
  if (await Promise.resolve(graphOf(corpus, text)).catch(() => null)) return text;
  const converted = call(post(corpusPath(corpus.name, "convert"), { smiles: text }));
  return converted.then(({ graphs }) => graphs[0], () => text);
}

/** Keeps the reference in the address, under `key`. */
export function picker(page, key, title, examples) {
  const input = h("input", {
    list: `ids-${key}`,
    "aria-label": `${title} id`,
    spellcheck: "false",
    onchange: () => input.value && referenceFor(page.corpus, input.value).then(choose),
  });
  const show = (reference) => {
    input.value = typeof reference === "string" ? reference : "";
    input.placeholder = typeof reference === "string" ? "A graph's id, or a SMILES" : "Your graph";
  };
  const choose = (reference) => {
    if (reference === undefined) return;
    show(reference);
    page.set({ [key]: reference });
  };
  const chosenBy = (pick) => () => pick().then(choose, showProblem);
  const edited = async () => {
    const current = await Promise.resolve(graphOf(page.corpus, page.state[key])).catch(() => ({
      nodes: [],
    }));
    return editGraph(page.corpus, current);
  };
  show(page.state[key]);
  return h(
    "fieldset.picker",
    h("legend", title),
    input,
    h("datalist", { id: `ids-${key}` }, examples.map(({ id }) => h("option", { value: id }))),
    h(
      "div.choices",
      button("Random", chosenBy(() => randomId(page))),
      button("Edit or paste", chosenBy(edited)),
    ),
  );
}
