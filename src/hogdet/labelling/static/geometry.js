// Points and boxes, which may be turned, in the picture's own pixels.

const SAMPLES = 8;

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {Point} a @param {Point} b @returns {Point} */
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(...minus(a, b));

/** @param {Place} place @returns {Point} */
export const centre = ({ corners: [x0, y0, x1, y1] }) => [(x0 + x1) / 2, (y0 + y1) / 2];

/** @param {Place} place */
export const area = ({ corners: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);

/** @param {Point} point @param {number} degrees @param {Point} about @returns {Point} */
export function turn(point, degrees, about = [0, 0]) {
  if (!degrees) return point;
  const [x, y] = minus(point, about);
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  return [about[0] + x * cos - y * sin, about[1] + x * sin + y * cos];
}

/** From the frame in which a box is upright, to the picture's. @param {Place} place @param {Point} point */
export const fromOwn = (place, point) => turn(point, place.angle ?? 0, centre(place));

/** @param {Place} place @param {Point} point */
export const toOwn = (place, point) => turn(point, -(place.angle ?? 0), centre(place));

/** @param {Corners} corners @returns {Point[]} */
export const rectangle = ([x0, y0, x1, y1]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

/** @param {Place} place */
export const outline = (place) => rectangle(place.corners).map((point) => fromOwn(place, point));

/** @param {Point[]} points @returns {Corners} */
export function around(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** @param {Place} place @param {Point} point */
export function contains(place, point, slack = 0) {
  const [[x, y], [x0, y0, x1, y1]] = [toOwn(place, point), place.corners];
  return x >= x0 - slack && x <= x1 + slack && y >= y0 - slack && y <= y1 + slack;
}

/** @template {Place} T @param {T} place @param {Point} by @returns {T} */
export function shifted(place, [dx, dy]) {
  const [x0, y0, x1, y1] = place.corners;
  return { ...place, corners: [x0 + dx, y0 + dy, x1 + dx, y1 + dy] };
}

/**
 * With some sides, numbered as the corners' values are, dragged along. The others stay where they are.
 * @template {Place} T @param {T} place @param {number[]} sides @param {Point} by @returns {T}
 */
export function stretched(place, sides, by) {
  const own = turn(by, -(place.angle ?? 0));
  const [xa, ya, xb, yb] = place.corners.map((edge, side) => edge + (sides.includes(side) ? own[side % 2] : 0));
  const resized = { ...place, corners: around(rectangle([xa, ya, xb, yb])) };
  return shifted(resized, minus(fromOwn(place, centre(resized)), centre(resized)));
}

/** The area that two boxes share. If either is turned, it is estimated. @param {Place} a @param {Place} b */
export function shared(a, b) {
  const [[ax0, ay0, ax1, ay1], [bx0, by0, bx1, by1]] = [a.corners, b.corners];
  if (!a.angle && !b.angle) {
    return Math.max(Math.min(ax1, bx1) - Math.max(ax0, bx0), 0) * Math.max(Math.min(ay1, by1) - Math.max(ay0, by0), 0);
  }
  if (2 * distance(centre(a), centre(b)) > Math.hypot(ax1 - ax0, ay1 - ay0) + Math.hypot(bx1 - bx0, by1 - by0))
    return 0;
  let inside = 0;
  for (let index = 0; index < SAMPLES ** 2; index++) {
    const [across, down] = [index % SAMPLES, Math.floor(index / SAMPLES)].map((step) => (step + 0.5) / SAMPLES);
    if (contains(b, fromOwn(a, [ax0 + across * (ax1 - ax0), ay0 + down * (ay1 - ay0)]))) inside++;
  }
  return (area(a) * inside) / SAMPLES ** 2;
}

/** @param {Place} a @param {Place} b */
export function iou(a, b) {
  const both = shared(a, b);
  return both / (area(a) + area(b) - both);
}
