// The small parts that views are made of.
import { h, steering } from "./dom.js";

export function field(label, control) {
  control.ariaLabel = label; // Otherwise a list's name would take in its options.
  return h("label.field", h("span", label), control);
}

export const button = (text, onclick, kind = "") =>
  h(`button${kind}`, { type: "button", onclick }, text);
export const empty = (title, ...text) => h("div.empty", h("h2", title), h("p", text));

/** `options` are values, or [value, text] pairs. */
export function select(options, chosen, choose, attributes = {}) {
  const pairs = options.map((option) => Array.isArray(option) ? option : [option, option]);
  return h(
    "select",
    { ...attributes, onchange: (event) => choose(pairs[event.target.selectedIndex][0]) },
    pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** A row of buttons, of which one is down. */
export function segments(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) => {
    const onclick = ({ currentTarget }) => {
      for (const each of buttons) each.ariaPressed = each === currentTarget;
      choose(value);
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
  });
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

/** For a row of controls: a button, and the panel that it unfolds. */
export function folded(title, content) {
  const panel = h("div.panel.fold", { hidden: true }, content);
  const toggle = button(title, () => toggle.ariaExpanded = !(panel.hidden = !panel.hidden));
  toggle.ariaExpanded = false;
  return [toggle, panel];
}

/** Large figures with small captions, from lists of a caption, a figure and perhaps a hint. */
export const stats = (pairs) =>
  h(
    "dl.stats",
    pairs.filter(Boolean).map(([name, value, hint]) =>
      h("div", h("dt", name), h("dd", value), hint && h("small", hint))
    ),
  );

export const table = (headings, rows) =>
  h(
    "div.scroller",
    h(
      "table",
      headings.length > 0 && h("thead", h("tr", headings.map((text) => h("th", text)))),
      h("tbody", rows),
    ),
  );

export const row = (cells, attributes = {}) =>
  h("tr", attributes, cells.map((cell) => h("td", cell)));

export const meter = (share) => h("span.meter", h("i", { style: { width: `${100 * share}%` } }));

export function problemLines(error) {
  const place = [error.line && `line ${error.line}`, error.pointer].filter(Boolean).join(", ");
  return h("p", error.message, place && h("small", `At ${place}`));
}

export const problemNote = (error) => h("div.problem", { role: "alert" }, problemLines(error));

export const warningNote = (warnings) =>
  warnings?.length > 0 && h("div.notice.caution", warnings.map((text) => h("p", text)));

/** Shows a form in a dialog. Resolves to whether `action` was pressed; without one it only closes. */
export function dialog(title, content, action, kind = ".primary") {
  const box = h("dialog", { "aria-label": title });
  const onsubmit = (event) => {
    event.preventDefault();
    box.close("yes");
  };
  const actions = [
    button(action ? "Cancel" : "Close", () => box.close()),
    action && h(`button${kind}`, action),
  ];
  box.append(h("form", { onsubmit }, h("h2", title), content, h("div.actions", actions)));
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) =>
    box.addEventListener("close", () => {
      box.remove();
      resolve(box.returnValue === "yes");
    })
  );
}

export const showProblem = (error) => dialog("That did not work", problemNote(error));

/** Asks first, and resolves to whether the thing was then deleted. */
export async function confirmedDelete(name, consequence, remove) {
  const warning = h("p", `${consequence} This cannot be undone.`);
  if (!await dialog(`Delete “${name}”?`, warning, "Delete", ".danger")) return false;
  return remove().then(() => true, showProblem);
}

/** The attributes of a plot in which the pointer or the arrow keys pick something to open. */
export const explorable = (label, point, steer, open) => ({
  tabindex: 0,
  role: "application",
  "aria-label": label,
  onpointermove: point,
  onpointerdown: point,
  onclick: open,
  onkeydown: steering(steer, open),
});
