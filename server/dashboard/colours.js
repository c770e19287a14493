// Colours for labels, classes and numbers. The first two work on both light and dark.
import { figure, h, inNaturalOrder, whole } from "./dom.js";
import { range } from "./geometry.js";

export const NEUTRAL = "#8792a2", ACCENT = "#1fa487";
const PALETTE = [
  "#3d7fe0",
  "#e8833a",
  ACCENT,
  "#e0526a",
  "#9068dc",
  "#c9a40e",
  "#2bb3d4",
  "#d667b8",
  "#7aa632",
  "#a3714d",
];
const ELEMENTS = new Map(Object.entries({
  C: NEUTRAL,
  H: "#b3bcc8",
  N: PALETTE[0],
  O: PALETTE[3],
  S: PALETTE[5],
  P: PALETTE[1],
  F: PALETTE[6],
  Cl: PALETTE[2],
  Br: PALETTE[9],
  I: PALETTE[4],
}));
const MOST_IN_LEGEND = 12;

export const isDark = () =>
  (document.documentElement.dataset.theme ??
    (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";

/** For a name past the end of the palette, or one that the corpus has never seen. */
function spare(name) {
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 137) % 360, 7);
  return `hsl(${hue} 45% 55%)`;
}

export const commonestFirst = (counts) => Object.entries(counts).sort((a, b) => b[1] - a[1]);

export const isChemistry = (corpus) => "C" in corpus.labels;

/** Elements get their usual colours. Otherwise a label that most vertices have is grey. */
export function labelColours({ labels, vertices }) {
  const ranked = commonestFirst(labels), hasElements = isChemistry({ labels });
  const palette = ranked[0]?.[1] > vertices * 0.6 ? [NEUTRAL, ...PALETTE] : PALETTE;
  const known = hasElements ? ELEMENTS : new Map(ranked.map(([label], i) => [label, palette[i]]));
  // An ion has its element's colour, unless that is grey, in which its charge would not show.
  const element = (label) => hasElements ? label.replace(/(?<!^C)[+-]\d*$/, "") : label;
  return (label) => known.get(element(label)) ?? spare(label);
}

export function classColours({ classes }) {
  const known = new Map(
    Object.keys(classes).sort(inNaturalOrder).map((name, i) => [name, PALETTE[i]]),
  );
  return (name) => name === null ? NEUTRAL : known.get(name) ?? spare(name);
}

export const numberedColour = (number) => PALETTE[number] ?? spare(String(number * 7919));

/** A bare number would not read as a class. */
export const className = (name) => /^-?[\d.]+$/.test(name) ? `class ${name}` : name;

export const chip = (text, colour, ...more) =>
  h(
    "span.chip",
    h("i", { style: { background: colour } }),
    h("span", text === "" ? "no label" : text),
    more,
  );

export const classChip = (corpus, name) =>
  chip(className(String(name)), classColours(corpus)(String(name)));

/** `entries` are [name, count] pairs, of which there are `total` in all. */
export function legend(entries, colourOf, total = entries.length) {
  const shown = entries.slice(0, MOST_IN_LEGEND);
  return h(
    "div.legend",
    shown.map(([name, count]) =>
      chip(name, colourOf(name), count && h("small", `×${whole(count)}`))
    ),
    total > shown.length && h("small", `and ${whole(total - shown.length)} more`),
  );
}

export const labelLegend = (corpus) =>
  legend(
    commonestFirst(corpus.labels).map(([label]) => [label]),
    labelColours(corpus),
    corpus.label_count,
  );

/** Colours and their key, for texts among which null is none. Many numbers get a ramp. */
export function colouring(texts, colourOf = null) {
  const known = texts.filter((text) => text !== null), groups = Map.groupBy(known, String);
  const names = [...groups.keys()].sort(inNaturalOrder);
  if (names.length > PALETTE.length && names.every((name) => Number.isFinite(+name))) {
    return numberColouring(texts, known);
  }
  const places = new Map(names.map((name, i) => [name, i]));
  colourOf ??= (name) => numberedColour(places.get(name));
  return {
    colours: texts.map((text) => text === null ? NEUTRAL : colourOf(text)),
    key: legend(names.map((name) => [name, groups.get(name).length]), colourOf),
  };
}

/** The ramp leaves out the extreme 2% at each end, so that an outlier does not flatten it. */
function numberColouring(texts, known) {
  const sorted = Float64Array.from(known).sort(), cut = Math.floor(sorted.length / 50);
  const [low, high] = [sorted[cut], sorted.at(-1 - cut)];
  const colourAt = (share) => css(ramp(SPECTRUM)(share));
  return {
    colours: texts.map((text) => text === null ? null : colourAt((text - low) / (high - low || 1))),
    key: scaleBar(colourAt, [low, (low + high) / 2, high].map((tick) => figure(tick))),
  };
}

/** Maps 0..1 to [red, green, blue] along evenly spaced stops. */
const ramp = (stops) => (share) => {
  const at = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(at), stops.length - 2);
  return range(3).map((k) =>
    Math.round(stops[low][k] + (stops[low + 1][k] - stops[low][k]) * (at - low))
  );
};

const DEPTHS = [[245, 249, 246], [196, 230, 216], [98, 190, 180], [38, 124, 158], [22, 40, 84]];
const GLOW = [[17, 22, 32], [25, 55, 88], [28, 112, 138], [66, 184, 164], [228, 246, 206]];
const SPECTRUM = [[94, 60, 180], [48, 120, 210], [31, 170, 150], [150, 200, 60], [245, 170, 20]];

/** Low values fade into the page, whichever the theme. */
export const heatRamp = () => ramp(isDark() ? GLOW : DEPTHS);
export const css = (channels) => `rgb(${channels.join(" ")})`;

export function scaleBar(colourAt, ticks) {
  const background = `linear-gradient(to right, ${range(13).map((i) => colourAt(i / 12))})`;
  return h(
    "div.scale",
    h("i", { style: { background } }),
    h("div", ticks.map((text) => h("small", text))),
  );
}
