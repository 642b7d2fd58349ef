// What can be done to boxes. A suggestion becomes a label only by the user's own act.

import { toast } from "./dom.js";
import { changeBoxes } from "./edits.js";
import { around, centre, clamp, outline, shifted, stretched } from "./geometry.js";
import { flush } from "./outbox.js";
import { ask } from "./server.js";
import { state, update, visibleBoxes } from "./state.js";
import { bringIntoView, inside, isInView, view } from "./view.js";
import { counted, sentence } from "./words.js";

/** @param {string | null} key */
function ifInView(key) {
  const box = visibleBoxes().get(key);
  return box && isInView(box) ? key : null;
}

/** Nothing acts on a box that cannot be seen. */
export const selection = () => ifInView(state.selected);

/** The box that is highlighted: the one under the pointer, or else the selected one. */
export const target = () => ifInView(state.hovered) ?? selection();

/** @param {Box} box @returns {Box} */
export function asLabel({ corners, class_id, kind, angle }) {
  const [x0, y0, x1, y1] = corners.map((edge) => Math.round(edge * 10) / 10);
  const turned = angle === undefined ? {} : { angle: Math.round(angle * 10) / 10 };
  return { corners: [x0, y0, x1, y1], class_id, kind: kind === "suggestion" ? "object" : kind, ...turned };
}

/** Saves a box. @param {string} key @param {Box} box */
export const put = (key, box) => changeBoxes({ [key]: asLabel(box) });

/** Changing a suggestion accepts it. @param {string | null} key @param {(box: Box) => Box} change */
function alter(key, change) {
  const box = visibleBoxes().get(key);
  if (key && box) put(key, change(box));
}

/** What the model suggested is kept as rejected, even if it was accepted first. @param {string | null} key */
export function remove(key) {
  if (!key || !visibleBoxes().has(key)) return;
  if (key.startsWith("s")) alter(key, (box) => ({ ...box, kind: "rejected" }));
  else changeBoxes({ [key]: null });
  update({ selected: null, hovered: null });
}

/** @param {string | null} key */
export const accept = (key) => visibleBoxes().get(key)?.kind === "suggestion" && alter(key, (box) => box);

/** @param {string | null} key */
export const toggleIgnored = (key) =>
  alter(key, (box) => ({ ...box, kind: box.kind === "ignore" ? "object" : "ignore" }));

/** For the selected box, and for the next. @param {number} classId */
export function giveClass(classId) {
  const box = visibleBoxes().get(selection());
  if (box && box.class_id !== classId) {
    alter(selection(), () => ({ ...box, class_id: classId }));
    toast(`Changed this box to ${state.classes.get(classId)}.`);
  }
  update({ classId });
}

/** As far as the picture allows. Only the centre of a turned box need stay in it. @param {Box} box @param {Point} by */
export function moved(box, [dx, dy]) {
  const [x0, y0, x1, y1] = box.angle ? around([centre(box)]) : box.corners;
  return shifted(box, [clamp(dx, -x0, view.width - x1), clamp(dy, -y0, view.height - y1)]);
}

/** @param {Box} box @param {number[]} sides @param {Point} by @returns {Box} */
export function resized(box, sides, by) {
  const whole = stretched(box, sides, by);
  return box.angle ? whole : { ...whole, corners: around(outline(whole).map(inside)) };
}

/** @param {Box} box @param {number} degrees @returns {Box} */
export function turnedTo({ angle, ...box }, degrees) {
  const within = ((degrees + 540) % 360) - 180;
  return Math.abs(within) < 0.5 ? box : { ...box, angle: within };
}

/** @param {Box} box */
export const leastSide = ({ corners: [x0, y0, x1, y1] }) => Math.min(x1 - x0, y1 - y0);

/** @param {Point} by */
export const nudge = (by) => alter(selection(), (box) => moved(box, by));

/** @param {Point} by */
export const grow = (by) =>
  alter(selection(), (box) => (leastSide(resized(box, [2, 3], by)) >= 1 ? resized(box, [2, 3], by) : box));

/** @param {number} degrees */
export const turnBy = (degrees) => alter(selection(), (box) => turnedTo(box, (box.angle ?? 0) + degrees));

/** Where stepping goes on from, also after its box is removed. @type {{ name: string, place: Point }} */
let stepped = { name: "", place: [0, 0] };

/** Selects the next box from the top down, or with -1 the one before. @param {number} step */
export function stepThrough(step) {
  /** @param {Point} a @param {Point} b */
  const compare = (a, b) => step * (a[1] - b[1] || a[0] - b[0]);
  const boxes = [...visibleBoxes()].sort(([, a], [, b]) => compare(centre(a), centre(b)));
  const here = boxes.findIndex(([key]) => key === state.selected);
  const onwards = boxes.find(([, box]) => stepped.name === state.name && compare(centre(box), stepped.place) > 0);
  const [key, box] = (here < 0 ? onwards : boxes[here + 1]) ?? boxes[0] ?? [];
  if (!box) return;
  stepped = { name: state.name, place: centre(box) };
  bringIntoView(box);
  update({ selected: key, fresh: null, hovered: null, touched: true });
}

export async function copyFromPrevious() {
  const { name } = state;
  try {
    await flush();
    const { source, boxes } = await ask("copy", { name });
    if (state.name !== name) return;
    const count = Object.keys(boxes).length;
    if (count) changeBoxes(boxes);
    toast(count ? `Copied ${counted(count, "box", "boxes")} from ${source}.` : `${source} has no boxes to add.`);
  } catch (error) {
    toast(sentence(error));
  }
}
