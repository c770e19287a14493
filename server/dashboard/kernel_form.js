// Chooses a kernel by its purpose. Its parameters, folded away, are whatever /v1/kernels describes.
import { corpusPath, post } from "./api.js";
import { fill, h, refill } from "./dom.js";
import { goTo } from "./page.js";
import { button, field, folded, select } from "./widgets.js";

const USUAL_SECONDS = 5, LONGER_SECONDS = 30;
const EDITS = [["ged", "Fewest edits"], ["ged-upper", "Fewest edits, estimated"]];
const PAPER = [
  ["mdks", "Matching stars (mdks)"],
  ["mdkv", "Matching surroundings (mdkv)"],
  ["st-mdkv", "The same, rare labels first (st-mdkv)"],
];
const SET_IN_BASE = ["edge_labels", "direction", "similarity", "rarity"];

export const countsEdits = (kernel) => "edge_cost" in kernel;

const asObject = (kernel) => typeof kernel === "string" ? { name: kernel } : kernel;
const describe = ({ kernels }, name) =>
  kernels.find((each) => [each.name, ...each.aliases].includes(name)) ?? kernels[0];

/** The name of the kernel in use. */
export function kernelName({ state: { kernel }, corpus }) {
  return asObject(!kernel || kernel === "auto" ? corpus.kernel : kernel).name;
}

/** Posts to a route of the corpus, and gives exact edit distance a wait that a person would bear. */
export async function askInTime(page, route, body, signal = page.signal) {
  const ask = (time_limit) =>
    page.ask(post(corpusPath(page.corpus.name, route), { ...body, time_limit }), signal);
  if (kernelName(page) !== "ged") return await ask();
  return ask(page.state.seconds ?? USUAL_SECONDS).catch((error) => {
    if (error.pointer !== "/time_limit") throw error;
    return ask(); // The server allows less.
  });
}

export function timeoutNote(page, text) {
  const estimate = () => {
    page.note({
      kernel: { ...asObject(page.state.kernel ?? page.corpus.kernel), name: "ged-upper" },
    });
    goTo(location.hash);
  };
  const longer = () => page.set({ seconds: LONGER_SECONDS });
  return h(
    "div.notice.caution",
    h("strong", text),
    h(
      "div.choices",
      button("Estimate instead", estimate),
      page.state.seconds !== LONGER_SECONDS && button(`Try for ${LONGER_SECONDS} s`, longer),
    ),
  );
}

const caption = (name) =>
  name.length > 1 ? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ") : name;

/** A number, a list of numbers, or else the text as it is, for the server to judge. */
function sigmaOf(text) {
  const numbers = text.split(/[\s,]+/).filter(Boolean).map(Number);
  if (numbers.some(Number.isNaN)) return text.trim();
  return numbers.length > 1 ? numbers : numbers[0];
}

function control({ type, minimum, maximum, choices }, value, change) {
  const input = (attributes, read) =>
    h("input", { ...attributes, onchange: ({ target }) => change(read(target)) });
  switch (type) {
    case "boolean":
      return select([[true, "yes"], [false, "no"]], value, change);
    case "integer":
    case "number":
      return input(
        { type: "number", min: minimum, max: maximum, step: type === "number" && "any", value },
        (box) => box.value ? Number(box.value) : undefined,
      );
    case "sigma":
      return input(
        { value: String(value ?? ""), placeholder: "auto" },
        (box) => sigmaOf(box.value),
      );
    case "choice":
      return select(choices.map((each) => [each, String(each)]), value, change);
  }
}

const explained = (name, element, summary) =>
  element && h("div", field(caption(name), element), h("small", summary));

/** A parameter that is itself a kernel: the choice of one, and then that one's parameters. Where it
 * has no default, there may be none. */
function baseFields(page, { key, summary, value, isOptional }, choose, change) {
  const base = asObject(value);
  const names = page.kernels.map(({ name }) => name).filter((name) => name !== "ged");
  const chooser = select(
    isOptional ? [[undefined, "none"], ...names] : names,
    base && describe(page, base.name).name,
    (name) => choose(name && { name }),
  );
  const fields = base && parameterFields(page, base, change, { normalize: false });
  return h("div.base", explained(key, chooser, summary), fields);
}

/** `usual` overrides the kernel's defaults. */
function parameterFields(page, given, change, usual = {}) {
  const { name, summary, parameters, defaults } = describe(page, given.name);
  const area = h("div.parameters");
  // A calibration is large, and left out it is the corpus's anyway.
  let kernel = { ...given, name, calibration: undefined };
  const applies = ([key, _]) => !kernel.base || !SET_IN_BASE.includes(key);
  const fieldOf = ([key, about]) => {
    const value = kernel[key] ?? usual[key] ?? defaults[key];
    const set = (to) => {
      kernel = { ...kernel, [key]: to };
      change(kernel = Object.fromEntries(Object.entries(kernel).filter(applies)));
    };
    if (about.type !== "kernel") return explained(key, control(about, value, set), about.summary);
    const choose = (to) => {
      set(to);
      show();
    };
    return baseFields(page, { ...about, key, value, isOptional: !defaults[key] }, choose, set);
  };
  const show = () =>
    refill(
      area,
      h("p", h("span.tag", name), " ", summary),
      Object.entries(parameters).filter(applies).map(fieldOf),
    );
  return show();
}

/** [heading, [name, title] pairs]. Any kernel that has no plain title here is listed by its name. */
function measuresOf({ corpus, kernels }) {
  const usual = [[corpus.automatic ? corpus.kernel.name : "nspd", "Similar structure"], ...EDITS];
  const titled = [...usual, ...PAPER].map(([name]) => name);
  const others = kernels.map(({ name }) => [name, name]).filter(([name]) => !titled.includes(name));
  return [["By purpose", usual], ["The paper's kernels", PAPER], ["Other kernels", others]];
}

export function kernelForm(page) {
  const { corpus, state } = page, panel = h("div");
  const show = () => {
    const kernel = state.kernel && state.kernel !== "auto" ? asObject(state.kernel) : corpus.kernel;
    return fill(panel, parameterFields(page, kernel, (to) => page.set({ kernel: to })));
  };
  const onchange = ({ target: { value: name } }) => {
    page.set({ kernel: name === corpus.kernel.name ? undefined : { name } });
    show();
  };
  const chosen = describe(page, kernelName(page)).name;
  const option = ([value, title]) => h("option", { value, selected: value === chosen }, title);
  const groups = measuresOf(page).map(([label, pairs]) =>
    h("optgroup", { label }, pairs.map(option))
  );
  const chooser = h("select", { onchange, "aria-label": "Measure" }, groups);
  return h("div.contents.measure", field("Measure", chooser), folded("Parameters", show()));
}
