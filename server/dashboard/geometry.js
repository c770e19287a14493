// Points are [x, y], and an edge of a drawing is about 1 long.

export const TURN = 2 * Math.PI;

export const range = (count) => Array.from({ length: count }, (_, i) => i);
export const sum = (items, of = (x, _i) => x) => items.reduce((all, x, i) => all + of(x, i), 0);

/** The first of the items with the lowest score. */
export function least(items, score) {
  let best, lowest = Infinity;
  for (const item of items) {
    const value = score(item);
    if (value < lowest - 1e-9) [best, lowest] = [item, value];
  }
  return best;
}

export const apart = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2);
export const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);
export const step = (
  at,
  angle,
  by = 1,
) => [at[0] + by * Math.cos(angle), at[1] + by * Math.sin(angle)];
export const centreOf = (points) => [0, 1].map((k) => sum(points, (p) => p[k]) / points.length);

export const rotated = (point, about, angle) =>
  step(about, bearing(about, point) + angle, apart(about, point));

export const mirrored = (point, about, axis) =>
  step(about, 2 * axis - bearing(about, point), apart(about, point));

export function boxOf(points) {
  let [left, top, right, bottom] = points.length ? [...points[0], ...points[0]] : [0, 0, 0, 0];
  for (const [x, y] of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  return { left, top, width: right - left, height: bottom - top };
}

/** Centres the points in a frame, as large as fits but scaled by no more than `most`. */
export function fitted(points, width, height, margin, most) {
  const box = boxOf(points);
  const room = (side, extent) => extent ? (side - 2 * margin) / extent : Infinity;
  const fit = Math.min(room(width, box.width), room(height, box.height), most);
  const scale = Number.isFinite(fit) ? fit : 1;
  const placed = points.map(([x, y]) => [
    width / 2 + (x - box.left - box.width / 2) * scale,
    height / 2 + (y - box.top - box.height / 2) * scale,
  ]);
  return { placed, scale };
}

/** The position of the point nearest to `target`, or -1 if none is within reach. */
export function nearest(points, target, reach) {
  const best = least(points.keys(), (i) => apart(points[i], target));
  return best !== undefined && apart(points[best], target) <= reach ? best : -1;
}
