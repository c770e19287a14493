// Chooses a kernel. The fields are whatever GET /v1/kernels describes.
import { fill, h } from "./dom.js";
import { field, group, select } from "./widgets.js";

const caption = (name) =>
  name.length > 1 ? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ") : name;

/** A number, a list of numbers, or else the text as it is, for the server to judge. */
function sigmaOf(text) {
  const numbers = text.split(/[\s,]+/).filter(Boolean).map(Number);
  if (numbers.some(Number.isNaN)) return text.trim();
  return numbers.length > 1 ? numbers : numbers[0];
}

function control(name, { type, summary, minimum, maximum, choices }, value, change) {
  const input = (attributes, read) =>
    h("input", { ...attributes, onchange: ({ target }) => change(read(target)) });
  const labelled = (element) => field(caption(name), element, summary);
  switch (type) {
    case "boolean":
      return h(
        "label.check",
        { title: summary },
        input({ type: "checkbox", checked: value }, (box) => box.checked),
        caption(name),
      );
    case "integer":
    case "number":
      return labelled(
        input(
          { type: "number", min: minimum, max: maximum, step: type === "number" && "any", value },
          (box) => box.value ? Number(box.value) : undefined,
        ),
      );
    case "sigma":
      return labelled(
        input({ value: String(value), placeholder: "auto" }, (box) => sigmaOf(box.value)),
      );
    case "choice":
      return labelled(select(choices.map((each) => [each, String(each)]), value, change));
  }
}

export function kernelForm(page) {
  const details = h("div.parameters");
  const given = page.state.kernel ?? page.corpus.kernel;
  const describe = (name) =>
    page.kernels.find((each) => [each.name, ...each.aliases].includes(name)) ?? page.kernels[0];
  // A calibration is large, and left out it is the corpus's anyway.
  let kernel = typeof given === "string" ? { name: given } : { ...given, calibration: undefined };
  const update = (changed) => page.set({ kernel: kernel = changed });

  const show = () => {
    const { summary, parameters, defaults } = describe(kernel.name);
    const controls = Object.entries(parameters).map(([name, about]) =>
      control(
        name,
        about,
        kernel[name] ?? defaults[name],
        (value) => update({ ...kernel, [name]: value }),
      )
    );
    return fill(details, h("small", summary), controls);
  };
  const choose = (name) => {
    update({ name });
    show();
  };
  const names = page.kernels.map(({ name }) => name);
  return group(
    "Kernel",
    select(names, describe(kernel.name).name, choose, { "aria-label": "Kernel" }),
    show(),
  );
}
