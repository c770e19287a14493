// Points to zoom into, point at and select.
import { h, pointerAt } from "./dom.js";
import { apart, fitted, least, nearest, TURN } from "./geometry.js";
import { button, explorable, segments } from "./widgets.js";

const SIZE = [800, 640], MIDDLE = SIZE.map((side) => side / 2), SHARPNESS = 2, MOST_ZOOM = 64;
const FAINT = "#8792a230", LEAST_DRAG = 6;

/** It outlasts a plot, so that a change of colours or selection keeps the view. */
export const newCamera = () => ({ zoom: 1, centre: MIDDLE, drag: "select" });

/** A box is two opposite corners, among the points that this gives. */
export const framed = (points) => fitted(points, ...SIZE, 24, Infinity).placed;
export const isInside = (point, [a, b]) =>
  [0, 1].every((k) => (point[k] - a[k]) * (point[k] - b[k]) <= 0);

/** A point with no colour is drawn faintly, beneath the others. */
function paint(canvas, spots, colours, zoom) {
  const context = canvas.getContext("2d"), count = spots.length;
  const radiusFor = (many) => Math.min(Math.max(42 * Math.cbrt(zoom / many), 0.8), 7);
  context.reset();
  context.scale(SHARPNESS, SHARPNESS);
  context.globalAlpha = 0.85;
  for (const isFaint of [true, false]) {
    const radius = radiusFor(isFaint ? count : colours.filter(Boolean).length);
    for (let n = 0; n < count; n++) {
      const i = n * 1_000_003 % count; // Shuffled, so that no class lies on top.
      if (!colours[i] !== isFaint) continue;
      context.fillStyle = colours[i] ?? FAINT;
      context.beginPath();
      context.arc(spots[i][0], spots[i][1], radius, 0, TURN);
      context.fill();
    }
  }
}

function place(element, ...corners) {
  element.hidden = !corners[0];
  if (element.hidden) return;
  const [[left, width], [top, height]] = SIZE.map((side, k) => {
    const ends = corners.map((corner) => 100 * corner[k] / side);
    return [Math.min(...ends), Math.max(...ends) - Math.min(...ends)].map((share) => `${share}%`);
  });
  Object.assign(element.style, { left, top }, corners[1] && { width, height });
}

/** Calls point(i) for the point under the pointer, or with -1; open(i) for a click; and select(box). */
export function scatter({ placed, colours, box, camera, overlay, point, open, select }) {
  const canvas = h("canvas", { width: SIZE[0] * SHARPNESS, height: SIZE[1] * SHARPNESS });
  const [ring, outline] = [h("i.ring", { hidden: true }), h("i.box", { hidden: true })];
  const onScreen = (at) => at.map((x, k) => MIDDLE[k] + (x - camera.centre[k]) * camera.zoom);
  const onMap = (at) => at.map((x, k) => camera.centre[k] + (x - MIDDLE[k]) / camera.zoom);
  const choose = (...corners) => select(corners.map((at) => onMap(at).map((x) => +x.toFixed(2))));
  let spots, focused = -1, start, last, isDragging = false;

  const focus = (i) => {
    if (i !== focused) point(focused = i);
    place(ring, spots[i]);
    if (i >= 0) plot.classList.toggle("rightwards", spots[i][0] > MIDDLE[0]);
  };
  const look = (closer, shift = [0, 0]) => {
    const zoom = camera.zoom = Math.min(Math.max(camera.zoom * closer, 1), MOST_ZOOM);
    camera.centre = SIZE.map((side, k) => {
      const margin = side / 2 / zoom;
      return Math.min(Math.max(camera.centre[k] - shift[k] / zoom, margin), side - margin);
    });
    paint(canvas, spots = placed.map(onScreen), colours, zoom);
    place(outline, ...box?.map(onScreen) ?? []);
    focus(focused);
  };
  const follow = (event) => {
    const at = pointerAt(event, ...SIZE);
    if (event.type === "pointerdown") {
      [start, isDragging] = [at, false];
      plot.setPointerCapture(event.pointerId);
    } else if (event.buttons && start) isDragging ||= apart(at, start) > LEAST_DRAG;
    const drags = event.buttons && isDragging;
    focus(drags ? -1 : nearest(spots, at, 14));
    if (drags && camera.drag === "move") look(1, at.map((x, k) => x - last[k]));
    else if (drags) place(outline, start, at);
    last = at;
  };
  const steer = (dx, dy) => {
    const from = spots[focused] ?? MIDDLE;
    const ahead = (i) => (spots[i][0] - from[0]) * dx + (spots[i][1] - from[1]) * dy;
    const cost = (i) => ahead(i) > 0 ? apart(spots[i], from) ** 2 / ahead(i) : Infinity;
    isDragging = false;
    focus(least(spots.keys(), cost) ?? Math.max(focused, 0));
    if (camera.zoom > 1) look(1, MIDDLE.map((x, k) => x - spots[focused][k]));
  };
  const label = "Map. Arrow keys choose a graph, and Enter searches for those like it.";
  const plot = h("div.plot", {
    ...explorable(label, follow, steer, () => focused < 0 || isDragging || open(focused)),
    onpointerup: () => isDragging && camera.drag === "select" && choose(start, last),
    onpointercancel: () => look(1),
    onpointerleave: (event) => event.pointerType === "mouse" && focus(-1),
  }, [canvas, outline, ring, overlay]);
  look(1);
  const drags = [["select", "Select"], ["move", "Move"]];
  const tools = h(
    "div.choices",
    segments("Drag to", drags, camera.drag, (drag) => camera.drag = drag),
    button("Zoom in", () => look(2)),
    button("Zoom out", () => look(1 / 2)),
    button("Select all in view", () => choose([0, 0], SIZE)),
  );
  return { plot, tools };
}
