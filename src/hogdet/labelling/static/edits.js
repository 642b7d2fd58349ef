// Making changes, which show at once, and undoing them.

import { shared } from "./geometry.js";
import { post } from "./outbox.js";
import { state, update } from "./state.js";

/** @typedef {{ forward: Edit, back: Edit }} Step */
export const undoable = /** @type {Step[]} */ ([]);
export const redoable = /** @type {Step[]} */ ([]);

export const newKey = () => `d${crypto.randomUUID().slice(-12)}`;

/** On the open picture. @param {Changes<Box>} boxes @param {{ complete?: Complete }} marks */
export function changeBoxes(boxes, marks = {}) {
  const { name, sheet } = state;
  if (!sheet) return;
  const earlier = before(boxes, sheet.boxes);
  const places = [...Object.values(boxes), ...Object.values(earlier)];
  const seen = Object.keys(sheet.boxes).filter((key) => places.some((box) => box && shared(box, sheet.boxes[key])));
  /** @type {BoxEdit} */
  const forward = { request: "edit", name, content: sheet.content, seen, boxes, ...marks };
  change(forward, { ...forward, boxes: earlier, ...("complete" in marks && { complete: sheet.complete }) });
}

/** @param {Changes<Shape>} shapes */
export const changeShapes = (shapes) =>
  change({ request: "edit_shapes", shapes }, { request: "edit_shapes", shapes: before(shapes, state.shapes) });

/** Into null deletes it. @param {number} classId @param {number | null} into */
export const mergeClass = (classId, into) =>
  change(
    { request: "merge_class", class_id: classId, into },
    { request: "merge_class", class_id: classId, into: classId },
  );

/** Each gives the change that it made, if there was one to make. */
export const undo = () => replay(undoable, redoable, "back");
export const redo = () => replay(redoable, undoable, "forward");

/** @param {Sheet} sheet @param {Edit} edit @returns {Sheet} */
export function editedSheet(sheet, edit) {
  if (edit.request !== "edit" || edit.name !== state.name || edit.content[0] !== sheet.content[0]) return sheet;
  const { complete = sheet.complete } = edit;
  return { ...sheet, complete, boxes: merged(sheet.boxes, edit.boxes) };
}

/** @param {Keyed<Shape>} shapes @param {Edit} edit */
export const editedShapes = (shapes, edit) => (edit.request === "edit_shapes" ? merged(shapes, edit.shapes) : shapes);

/** @param {Edit} forward @param {Edit} back */
function change(forward, back) {
  undoable.push({ forward, back });
  redoable.length = 0;
  apply(forward);
}

/** @param {Edit} edit */
function apply(edit) {
  const sheet = state.sheet && editedSheet(state.sheet, edit);
  const isHere = sheet !== state.sheet;
  update({ sheet, shapes: editedShapes(state.shapes, edit), touched: state.touched || isHere });
  post(edit);
  if (isHere) dispatchEvent(new Event("edited"));
}

/** @param {Step[]} from @param {Step[]} to @param {keyof Step} direction */
function replay(from, to, direction) {
  const step = from.pop();
  if (!step) return null;
  to.push(step);
  apply(step[direction]);
  return step[direction];
}

/** @template T @param {Changes<T>} changes @param {Keyed<T>} items @returns {Changes<T>} */
const before = (changes, items) => Object.fromEntries(Object.keys(changes).map((key) => [key, items[key] ?? null]));

/** @template T @param {Keyed<T>} items @param {Changes<T>} changes @returns {Keyed<T>} */
const merged = (items, changes) =>
  Object.fromEntries(Object.entries({ ...items, ...changes }).flatMap(([key, item]) => (item ? [[key, item]] : [])));
