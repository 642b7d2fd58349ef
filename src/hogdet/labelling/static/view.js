// Which part of the picture is on the stage, and how large.

import { $, element, setText } from "./dom.js";
import { around, centre, clamp, outline } from "./geometry.js";
import { update } from "./state.js";
import { percent } from "./words.js";

const MARGIN = 16;
const MOST_SCALE = 32;

const stage = $("stage");
const picture = element("picture", HTMLImageElement);

/** `reach` is how near, on the screen, a pointer must be to take hold. A finger needs more room. */
export const view = { scale: 1, x: 0, y: 0, width: 1, height: 1, fitted: true, reach: 6 };

/** @param {Point} point @returns {Point} */
export const toScreen = ([x, y]) => [x * view.scale + view.x, y * view.scale + view.y];

/** @param {Point} at @returns {Point} */
export const toPicture = ([x, y]) => [(x - view.x) / view.scale, (y - view.y) / view.scale];

/** @param {Point} point @returns {Point} */
export const inside = ([x, y]) => [clamp(x, 0, view.width), clamp(y, 0, view.height)];

/** @returns {Point} */
export const middle = () => [stage.clientWidth / 2, stage.clientHeight / 2];

/** Whether some of a box is on the stage. @param {Place} place */
export function isInView(place) {
  const [x0, y0, x1, y1] = around(outline(place).map(toScreen));
  return x1 > 0 && y1 > 0 && x0 < stage.clientWidth && y0 < stage.clientHeight;
}

/** @param {string} url */
export async function showPicture(url) {
  URL.revokeObjectURL(picture.src);
  picture.src = url;
  await picture.decode();
  Object.assign(view, { width: picture.naturalWidth, height: picture.naturalHeight });
  fit();
}

const fittingScale = () =>
  Math.min((stage.clientWidth - 2 * MARGIN) / view.width, (stage.clientHeight - 2 * MARGIN) / view.height);

export function fit() {
  const [scale, [x, y]] = [fittingScale(), middle()];
  place({ scale, x: x - (view.width * scale) / 2, y: y - (view.height * scale) / 2, fitted: true });
}

/** @param {number} factor */
export function zoom(factor, [x, y] = middle()) {
  const scale = Math.min(view.scale * factor, MOST_SCALE);
  if (scale <= fittingScale()) return fit();
  const ratio = scale / view.scale;
  place({ scale, x: x - (x - view.x) * ratio, y: y - (y - view.y) * ratio, fitted: false });
}

/** @param {Point} by */
export const pan = ([dx, dy]) => place({ x: view.x + dx, y: view.y + dy, fitted: false });

/** Pans to a box whose centre is off the stage. @param {Place} box */
export function bringIntoView(box) {
  const [[x, y], [halfWidth, halfHeight]] = [toScreen(centre(box)), middle()];
  if (Math.abs(x - halfWidth) > halfWidth || Math.abs(y - halfHeight) > halfHeight)
    pan([halfWidth - x, halfHeight - y]);
}

/** @param {Partial<typeof view>} changes */
function place(changes) {
  Object.assign(view, changes);
  // The picture always reaches the middle of the stage, so it cannot get lost.
  const [x, y] = middle();
  view.x = clamp(view.x, x - view.width * view.scale, x);
  view.y = clamp(view.y, y - view.height * view.scale, y);
  picture.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  picture.classList.toggle("enlarged", view.scale > 6);
  setText("zoom-fit", percent(view.scale));
  update({ hovered: null });
}

new ResizeObserver(() => (view.fitted ? fit() : place({}))).observe(stage);

const brightness = element("brightness", HTMLInputElement);
brightness.oninput = () => {
  picture.style.filter = `brightness(${2 ** brightness.valueAsNumber})`;
};
