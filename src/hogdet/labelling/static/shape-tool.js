// What gestures do to lines and zones, and how those look.

import { colourOf, svg, toast } from "./dom.js";
import { changeShapes, newKey } from "./edits.js";
import { distance, minus, rectangle, sum } from "./geometry.js";
import { state, update } from "./state.js";
import { inside, toScreen, view } from "./view.js";

/** @typedef {"line" | "zone"} Kind */

export const drawing = {
  kind: /** @type {Kind} */ ("line"),
  /** The points of a shape that is not finished. */
  placed: /** @type {Point[]} */ ([]),
};
/** @type {Point} */
let pointer = [0, 0];
/** The shape that is being changed. @type {Keyed<Shape>} */
let draft = {};

/** @param {Point[]} points */
export const kindOf = (points) => (points.length === 2 ? "line" : "zone");

/** @param {Point} point @returns {Point} */
const whole = (point) => [Math.round(inside(point)[0]), Math.round(inside(point)[1])];

/** @param {Point} a @param {Point} b */
const near = (a, b) => distance(a, b) * view.scale <= view.reach + 4;

/** @param {Kind} kind */
export function chooseKind(kind) {
  drawing.kind = kind;
  shapeTool.cancel();
}

/** A line needs a length and a zone an area, or no command would take them. @param {string} key @param {Shape} shape */
function save(key, shape) {
  const spokes = shape.points.map((point) => minus(point, shape.points[0]));
  const hasArea = spokes.some(([ax, ay]) => spokes.some(([bx, by]) => ax * by !== ay * bx));
  if (hasArea || (spokes.length === 2 && !near(spokes[1], [0, 0]))) changeShapes({ [key]: shape });
  else toast(spokes.length === 2 ? "A line needs two ends that are apart." : "A zone must enclose an area.");
  shapeTool.cancel();
}

export function finishShape() {
  const { kind, placed } = drawing;
  if (placed.length < (kind === "line" ? 2 : 3)) return;
  const names = Object.values(state.shapes).map((shape) => shape.name);
  let number = 1;
  while (names.includes(`${kind}${number}`)) number++;
  save(newKey(), { name: `${kind}${number}`, points: placed });
}

/** @param {Point} point */
function cornerAt(point) {
  for (const [key, shape] of drawing.placed.length ? [] : Object.entries(state.shapes)) {
    const index = shape.points.findIndex((corner) => near(corner, point));
    if (index >= 0) return { key, shape, index };
  }
  return null;
}

/** @param {{ key: string, shape: Shape, index: number }} corner @returns {Drag} */
const moveCorner = ({ key, shape, index }) => ({
  move(point) {
    draft = { [key]: { ...shape, points: shape.points.with(index, whole(point)) } };
    update();
  },
  end: () => save(key, draft[key] ?? shape),
});

/** @param {Point} start @returns {Drag} */
const dragOut = (start) => ({
  move(point) {
    pointer = whole(point);
    drawing.placed = drawing.kind === "line" ? [start, pointer] : rectangle([...start, ...pointer]);
    update();
  },
  end: finishShape,
});

/** The first corner closes a zone, and so does the last, as in a double click. @param {Point} point */
function addCorner(point) {
  const { kind, placed } = drawing;
  pointer = whole(point);
  const closes = placed.length && [placed[0], placed[placed.length - 1]].some((end) => near(end, pointer));
  if (!closes) placed.push(pointer);
  if (closes || kind === "line") finishShape();
  update();
  return null;
}

/** @type {Tool} */
export const shapeTool = {
  hover(point) {
    pointer = whole(point);
    const hovered = cornerAt(point)?.key ?? null;
    if (drawing.placed.length || hovered !== state.hovered) update({ hovered });
    return hovered ? "move" : "crosshair";
  },

  click: (point) => cornerAt(point) ?? addCorner(point),
  mark: addCorner,

  rightClick(point) {
    const corner = cornerAt(point);
    if (corner) changeShapes({ [corner.key]: null });
    drawing.placed.pop();
    update();
  },

  drag(start) {
    if (drawing.placed.length) return { move: shapeTool.hover, end: () => addCorner(pointer) };
    const corner = cornerAt(start);
    return corner ? moveCorner(corner) : dragOut(whole(start));
  },

  cancel() {
    drawing.placed = [];
    draft = {};
    update();
  },

  draw() {
    const [shapes, { kind, placed }] = [Object.entries({ ...state.shapes, ...draft }), drawing];
    const drawn = shapes.map(([key, shape], index) =>
      figure(`${kindOf(shape.points)}${key === state.hovered ? " active" : ""}`, shape, index),
    );
    return placed.length ? [...drawn, figure(kind, { name: "", points: [...placed, pointer] }, shapes.length)] : drawn;
  },
};

/** @param {string} style @param {Shape} shape @param {number} index */
function figure(style, shape, index) {
  const points = shape.points.map(toScreen);
  const [x, y] = [0, 1].map((axis) => sum(points.map((point) => point[axis])) / points.length);
  return svg(
    "g",
    { class: style, colour: colourOf(index) },
    svg("polygon", { class: "shadow", points }),
    svg("polygon", { class: "edge", points }),
    ...points.map(([cx, cy]) => svg("circle", { class: "handle", cx, cy, r: 5 })),
    svg("text", { x, y: y - 8 }, shape.name),
  );
}
