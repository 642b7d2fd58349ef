// How boxes look on the picture.

import { target } from "./boxes.js";
import { colourOf, svg } from "./dom.js";
import { centre, fromOwn, rectangle } from "./geometry.js";
import { classNumber, state } from "./state.js";
import { toScreen, view } from "./view.js";

const STALK = 22; // In pixels of the screen, as is the next.
const ROOM_FOR_A_NUMBER = 36;

/** @param {Box} box */
export const turningHandle = (box) => fromOwn(box, [centre(box)[0], box.corners[1] - STALK / view.scale]);

/** @param {Map<string | null, Box>} boxes */
export function drawBoxes(boxes) {
  const rejected = Object.values(state.sheet?.boxes ?? {}).filter((box) => box.kind === "rejected");
  const active = target();
  return [...rejected.map(cross), ...[...boxes].map(([key, box]) => figure(key, box, key === active))];
}

/** @param {string | null} key @param {Box} box @param {boolean} isActive */
function figure(key, box, isActive) {
  const [x, y] = toScreen([box.corners[0], box.corners[1]]);
  const [right, bottom] = toScreen([box.corners[2], box.corners[3]]);
  const [place, middle] = [{ x, y, width: right - x, height: bottom - y }, (x + right) / 2];
  const isFaded = state.hoveredClass !== null && state.hoveredClass !== box.class_id;
  const isSelected = key === state.selected;
  const isNumbered =
    state.classes.size > 1 && box.kind !== "ignore" && Math.min(place.width, place.height) > ROOM_FOR_A_NUMBER;
  const hasHandles = isSelected && key !== state.fresh;
  const handles = hasHandles ? [...rectangle([x, y, right, bottom]), [middle, y - STALK]] : [];
  return svg(
    "g",
    {
      class: [box.kind, isActive && "active", isSelected && "selected", isFaded && "faded"].filter(Boolean).join(" "),
      colour: colourOf(box.class_id),
      ...(box.angle && { transform: `rotate(${box.angle} ${middle} ${(y + bottom) / 2})` }),
    },
    svg("rect", { class: "shadow", ...place }),
    svg("rect", { class: "edge", ...place }),
    isNumbered && svg("text", { x: x + 4, y: y + 14 }, `${classNumber(box.class_id)}`),
    hasHandles && svg("path", { class: "stalk", d: `M${middle} ${y}v-${STALK}` }),
    ...handles.map(([cx, cy]) => svg("circle", { class: "handle", cx, cy, r: 4 })),
  );
}

/** @param {Box} box */
function cross(box) {
  const [x, y] = toScreen(centre(box));
  return svg("path", { class: "rejected", d: `M${x - 4} ${y - 4}l8 8m0-8l-8 8` });
}
