// Edits a filter as rows of field, test and value.
import { h } from "./dom.js";
import { fieldTitle, metaKeys } from "./fields.js";
import { button, select } from "./widgets.js";

const TESTS = [
  ["eq", "="],
  ["ne", "≠"],
  ["lt", "<"],
  ["lte", "≤"],
  ["gt", ">"],
  ["gte", "≥"],
  [
    "in",
    "in",
  ],
  ["not_in", "not in"],
  ["contains", "has"],
];

/** 12 and true are what they seem, and "12" in quotes is text. */
function valueOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim();
  }
}

const textOf = (value) =>
  typeof value === "string" && valueOf(value) === value ? value : JSON.stringify(value);

function filterOf(conditions) {
  const filter = new Map();
  for (const { key, test, text } of conditions) {
    if (!text.trim()) continue;
    const read = test === "contains" ? String : valueOf;
    const value = test.endsWith("in") ? text.split(",").map(read) : read(text);
    filter.set(key, { ...filter.get(key), [test]: value });
  }
  return filter.size ? Object.fromEntries(filter) : undefined;
}

const conditionsOf = (filter = {}) =>
  Object.entries(filter).flatMap(([key, tests]) =>
    Object.entries(tests?.constructor === Object ? tests : { eq: tests })
      .map(([test, value]) => ({ key, test, text: [value].flat().map(textOf).join(", ") }))
  );

/** The address holds the filter under `key`, and `change` is told of each new one. */
export function filterForm(page, key = "filter", change = (changes) => page.set(changes)) {
  const conditions = new Set(conditionsOf(page.state[key]));
  const classes = Object.keys(page.corpus.classes);
  const meta = metaKeys(page.examples).slice(0, 500).map((name) => `meta.${name}`);
  const own = [...classes.length ? ["class"] : [], ...meta, "vertices", "edges", "id"];
  const keys = [...new Set([...own, ...[...conditions].map((condition) => condition.key)])];
  const apply = () => {
    const filter = filterOf(conditions);
    if (JSON.stringify(filter) !== JSON.stringify(page.state[key])) change({ [key]: filter });
  };

  const rowOf = (condition) => {
    const set = (part) => (value) => {
      condition[part] = value;
      input.setAttribute("list", condition.key === "class" ? "classes" : "");
      apply();
    };
    const input = h("input", {
      value: condition.text,
      list: condition.key === "class" && "classes",
      placeholder: "value",
      "aria-label": "Value",
      onchange: () => set("text")(input.value),
    });
    const onclick = () => {
      conditions.delete(condition);
      row.remove();
      add.focus();
      apply();
    };
    const row = h(
      "div.condition",
      select(keys.map((each) => [each, fieldTitle(each)]), condition.key, set("key"), {
        "aria-label": "Field",
      }),
      select(TESTS, condition.test, set("test"), { "aria-label": "Test" }),
      input,
      h("button.quiet", { onclick, "aria-label": "Remove the condition" }, "×"),
    );
    return row;
  };
  const rows = h("div.conditions", [...conditions].map(rowOf));
  const add = button("Filter", () => {
    const condition = { key: keys[0], test: classes.length ? "eq" : "gte", text: "" };
    conditions.add(condition);
    rows.appendChild(rowOf(condition)).firstChild.focus();
  });
  const suggestions = h(
    "datalist",
    { id: "classes" },
    classes.map((value) => h("option", { value })),
  );
  return h("div.contents", add, rows, suggestions);
}
