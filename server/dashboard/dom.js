// Builds elements. Strings only ever become text nodes, so nothing from a corpus is read as markup.

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

const isPresent = (value) => value !== undefined && value !== null && value !== false;

/** Replaces the children. Lists are flattened, and false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

/** The same, but if a control had the focus, the new one of the same name gets it. */
export function refill(element, ...children) {
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const name = element.contains(document.activeElement) && nameOf(document.activeElement);
  const controls = fill(element, children).querySelectorAll("button, select, [tabindex]");
  if (name) [...controls].find((each) => nameOf(each) === name)?.focus({ preventScroll: true });
  return element;
}

/** h("p.note", { title }, "text", child): a tag with classes, attributes if any, then children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return dress(
    document.createElement(tag),
    { class: classes.join(" ") || null, ...attributes },
    rest,
  );
}

export const svg = (tag, attributes, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const whole = (number) => number.toLocaleString("en");
export const counted = (number, one, many = one + "s") =>
  `${whole(number)} ${number === 1 ? one : many}`;
export const percent = (share) =>
  share > 0 && share < 0.0005 ? "< 0.1%" : `${(100 * share).toFixed(1)}%`;
export const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/** A number to so many significant digits, or as 1.9 × 10⁻⁹ where that is easier to read. */
export function figure(number, digits = 3) {
  const size = Math.abs(number);
  if (size && (size < 1e-4 || size >= 1e12)) {
    const [mantissa, exponent] = number.toExponential(2).split("e").map(Number);
    const raised = [...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻");
    return `${mantissa} × 10${raised.join("")}`;
  }
  return size >= 10 ** digits ? whole(Math.round(number)) : String(+number.toPrecision(digits));
}

/** A kernel's value. How far it is below a thousandth tells a reader nothing, and 1.000 is kept
 * for graphs that the kernel cannot tell apart, up to rounding. */
export function similarity(value) {
  if (value > 1.0005) return figure(value);
  if (value >= 0.9995 && value < 0.999999) return "> 0.999";
  return value > 0 && value < 0.001 ? "< 0.001" : value.toFixed(3);
}

/** Where a pointer event fell, in a frame of this size laid over the element. */
export function pointerAt(event, width, height) {
  const box = event.currentTarget.getBoundingClientRect();
  return [
    (event.clientX - box.left) * width / box.width,
    (event.clientY - box.top) * height / box.height,
  ];
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A keydown handler that calls move(dx, dy) for an arrow and choose() for Enter. */
export const steering = (move, choose) => (event) => {
  if (event.altKey || event.metaKey) return;
  if (event.key === "Enter") choose?.();
  if (!ARROWS[event.key]) return;
  event.preventDefault();
  move(...ARROWS[event.key]);
};
