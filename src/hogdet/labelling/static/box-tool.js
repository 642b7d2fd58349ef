// What gestures do to boxes: drawing, selecting, moving, resizing and turning.

import { drawBoxes, turningHandle } from "./box-drawing.js";
import { leastSide, moved, put, remove, resized, turnedTo } from "./boxes.js";
import { newKey } from "./edits.js";
import { area, centre, contains, distance, minus, toOwn } from "./geometry.js";
import { state, update, visibleBoxes } from "./state.js";
import { view } from "./view.js";

const LEAST_SIDE = 3; // In pixels of the screen, as is the next.
const LET_GO = 40;
const ALL_SIDES = "0123";

/** @type {Keyed<string>} */
const CURSORS = {
  "": "crosshair",
  turn: "grab",
  [ALL_SIDES]: "move",
  "01": "nwse-resize",
  23: "nwse-resize",
  12: "nesw-resize",
  "03": "nesw-resize",
};

/** The box that is being dragged. @type {[key: string, box: Box] | null} */
let draft = null;
/** The boxes that were under the last click. */
let clicked = "";

/** The smallest first, so that one inside another can be reached. @param {Point} point */
function stackAt(point) {
  const hits = [...visibleBoxes()].filter(([, box]) => contains(box, point, view.reach / 3 / view.scale));
  return hits.sort(([, a], [, b]) => area(a) - area(b)).map(([key]) => key);
}

/** @param {Point} point */
function keyAt(point) {
  const stack = stackAt(point);
  return stack.join() === clicked && stack.includes(state.selected) ? state.selected : (stack[0] ?? null);
}

/** What a drag from here takes hold of: "turn", some sides of the selected box, or nothing. @param {Point} point */
function gripAt(point) {
  const [box, reach] = [visibleBoxes().get(state.selected), view.reach / view.scale];
  if (!box || state.selected === state.fresh) return "";
  if (distance(point, turningHandle(box)) <= reach) return "turn";
  if (!contains(box, point, reach)) return "";
  const [own, { corners }] = [toOwn(box, point), box];
  const sides = [0, 1, 2, 3].filter((side) => {
    const inwards = (own[side % 2] - corners[side]) * (side < 2 ? 1 : -1);
    return inwards < Math.min(reach, (corners[2 + (side % 2)] - corners[side % 2]) / 4);
  });
  return sides.join("") || ALL_SIDES;
}

/** @param {Box} box @param {string} grip @param {Point} start @param {Point} point */
function dragged(box, grip, start, point) {
  if (grip === ALL_SIDES) return moved(box, minus(point, start));
  if (grip !== "turn") return resized(box, [...grip].map(Number), minus(point, start));
  const [across, down] = minus(point, centre(box));
  return turnedTo(box, (Math.atan2(across, -down) * 180) / Math.PI);
}

/** @param {Point} start @param {string} grip @returns {Drag} */
function dragFrom(start, grip) {
  const key = (grip && state.selected) || newKey();
  const box = visibleBoxes().get(key) ?? { corners: [...start, ...start], class_id: state.classId, kind: "object" };
  return {
    move(point) {
      draft = [key, dragged(box, grip || "23", start, point)];
      update({ selected: key, fresh: grip ? null : key, hovered: null });
    },
    end() {
      if (draft && leastSide(draft[1]) >= Math.max(LEAST_SIDE / view.scale, 1)) put(...draft);
      draft = null;
      update();
    },
  };
}

/** @type {Tool} */
export const boxTool = {
  hover(point) {
    // A new box lets go when the pointer leaves, so that a number key then picks the next class.
    const fresh = state.selected === state.fresh && visibleBoxes().get(state.fresh);
    if (fresh && !contains(fresh, point, LET_GO / view.scale)) update({ selected: null });
    const [hovered, grip] = [keyAt(point), gripAt(point)];
    if (hovered !== state.hovered) update({ hovered });
    return CURSORS[grip] ?? (Number(grip) % 2 ? "ns-resize" : "ew-resize");
  },

  /** Further clicks go through the boxes that lie on one another. */
  click(point) {
    const stack = stackAt(point);
    const next = stack.join() === clicked ? stack.indexOf(state.selected) + 1 : 0;
    clicked = stack.join();
    update({ selected: stack[next % stack.length] ?? null, fresh: null, touched: state.touched || stack.length > 0 });
  },

  rightClick: (point) => remove(keyAt(point)),
  drag: (start) => dragFrom(start, gripAt(start)),
  mark: (point) => dragFrom(point, ""),

  cancel() {
    draft = null;
    update({ selected: null });
  },

  draw: () => drawBoxes(draft ? visibleBoxes().set(...draft) : visibleBoxes()),
};
