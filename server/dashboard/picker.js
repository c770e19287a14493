// One box that takes a graph in any form: an id, part of a name, a SMILES, a molfile or JSON.
import { call, corpusPath, graphOf, listing, post } from "./api.js";
import { className, isChemistry } from "./colours.js";
import { fill, h, inNaturalOrder } from "./dom.js";
import { editGraph } from "./editor.js";
import { isNameKey, metaKeys, metaValue, titleOf } from "./fields.js";
import { randomId } from "./sampling.js";
import { button, showProblem } from "./widgets.js";

const MOST_MATCHES = 8, MOST_NAME_LENGTH = 40, TYPING_MILLISECONDS = 150;

/** Stored graphs: the one with this id, then those whose names start so, then those that hold it. */
async function named({ corpus, examples, left }, text) {
  const keys = metaKeys(examples).filter(isNameKey).slice(0, 3);
  const fields = ["id", ...keys.map((key) => `meta.${key}`)], lower = text.toLowerCase();
  const spellings = [text, lower, text.toUpperCase(), text[0].toUpperCase() + lower.slice(1)];
  const starts = spellings.map((start) => ({ gte: start, lt: start + "\u{10ffff}" }));
  const anyField = (tests) => ({
    or: fields.flatMap((field) => tests.map((test) => ({ [field]: test }))),
  });
  const loose = text.length > MOST_NAME_LENGTH ? [] : [starts, [{ contains: text }]].map(anyField);
  const replies = await Promise.all(
    [{ id: text }, ...loose].map((filter) =>
      call(listing(corpus, { filter, limit: MOST_MATCHES }), left)
    ),
  );
  const graphs = replies.flatMap(({ graphs }) =>
    graphs.sort((a, b) => inNaturalOrder(titleOf(a), titleOf(b)))
  );
  return [...Map.groupBy(graphs, ({ id }) => id).values()].slice(0, MOST_MATCHES).map(([graph]) => {
    const title = titleOf(graph),
      others = [...keys.map((key) => metaValue(graph, key)), graph.class && className(graph.class)];
    return { reference: graph.id, title, aside: others.find((each) => each && each !== title) };
  });
}

async function written({ corpus, left }, graph, aside) {
  const { graphs } = await call(post(corpusPath(corpus.name, "convert"), graph), left);
  return [{ reference: graphs[0], title: graphs[0].meta?.smiles ?? "Your graph", aside }];
}

/** What the text could mean, likeliest first. Fails, with the reason, if it means nothing. */
async function meaningsOf(page, text) {
  if (text.includes("M  END")) return written(page, { molfile: text }, "molfile");
  text = text.trim();
  if (/^{\s*"/.test(text)) return written(page, JSON.parse(text), "JSON");
  const hasMolecules = isChemistry(page.corpus);
  let refusal;
  const [stored, molecule] = await Promise.all([
    new Blob([text]).size > 1024 ? [] : named(page, text),
    // A SMILES may be followed by a name, so RDKit would read "CO dimer" as methanol.
    /\s/.test(text) ? [] : written(page, { smiles: text }, "SMILES").catch((error) => {
      refusal = error.message;
      return [];
    }),
  ]);
  const place = hasMolecules ? +(stored[0]?.reference === text) : stored.length;
  const meanings = stored.toSpliced(place, 0, ...molecule);
  if (meanings.length) return meanings;
  const reason = hasMolecules && refusal && /[=#([\d]/.test(text) ? ` ${refusal}` : "";
  throw new Error(`No graph is named “${text}”.${reason}`);
}

/** Keeps the reference in the address, under `key`. */
export function picker(page, key, title) {
  const menu = h("div.menu", { role: "listbox", id: `menu-${key}`, "aria-label": "Matches" });
  let meanings = [], active = 0, typing, latest;

  const showMenu = (problem = null) => {
    const option = ({ reference, title, aside }, i) =>
      h("div", {
        role: "option",
        id: `${menu.id}-${i}`,
        "aria-selected": String(i === active),
        onclick: () => choose(reference),
      }, [h("span", title), h("small", aside)]);
    fill(menu, meanings.map(option), problem && h("p", { role: "alert" }, problem.message));
    input.ariaExpanded = meanings.length > 0;
    input.setAttribute("aria-activedescendant", meanings.length ? `${menu.id}-${active}` : "");
  };
  const close = () => {
    clearTimeout(typing);
    [meanings, latest] = [[], null];
    showMenu();
  };
  const show = (reference) => {
    close();
    input.value = typeof reference === "string"
      ? reference
      : reference.meta?.smiles ?? JSON.stringify(reference);
  };
  function choose(reference) {
    if (reference === undefined || page.left.aborted) return;
    show(reference);
    page.set({ [key]: reference });
  }
  /** Resolves to the likeliest reference, unless the text has changed meanwhile. */
  async function suggest(text = input.value) {
    close();
    if (!text.trim()) return;
    const mine = latest = meaningsOf(page, text);
    let problem;
    const found = await mine.catch((error) => void (problem = error)) ?? [];
    if (mine !== latest) return;
    [meanings, active] = [found, 0];
    showMenu(problem);
    return found[0]?.reference;
  }

  const input = h("input", {
    role: "combobox",
    "aria-label": title,
    "aria-controls": menu.id,
    placeholder: "A name, an id, a SMILES or JSON",
    spellcheck: "false",
    autocomplete: "off",
    autocapitalize: "off",
    onfocus: () => input.select(),
    onblur: close,
    oninput() {
      close();
      typing = setTimeout(suggest, TYPING_MILLISECONDS);
    },
    onpaste(event) { // The box would drop a molfile's line breaks.
      const text = event.clipboardData.getData("text");
      if (!text.includes("M  END")) return;
      event.preventDefault();
      suggest(text).then(choose);
    },
    async onkeydown(event) {
      const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Escape") close();
      if (event.key === "Enter") choose(meanings[active]?.reference ?? await suggest());
      if (!by || !meanings.length) return;
      event.preventDefault();
      active = (active + by + meanings.length) % meanings.length;
      showMenu();
    },
  });
  menu.onmousedown = (event) => event.preventDefault(); // The box keeps the focus.
  const chosenBy = (pick) => () => pick().then(choose, showProblem);
  const edited = async () =>
    editGraph(
      page.corpus,
      await graphOf(page.corpus, page.state[key]).catch(() => ({ nodes: [] })),
    );
  show(page.state[key]);
  return h(
    "div.field.picker",
    h("span", `${title}: a name, an id, a SMILES or JSON`),
    h(
      "div",
      input,
      button("Random", chosenBy(() => randomId(page))),
      button("Edit", chosenBy(edited)),
    ),
    menu,
  );
}
