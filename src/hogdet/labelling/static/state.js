// All that the page knows. Code changes it through `update`, and the views redraw from it.

import { area, iou, shared, sum } from "./geometry.js";

/** @type {<T>(value?: T) => T | null} */
const optional = () => null;

export const state = {
  // As the server last told.
  revision: 0,
  pictures: /** @type {Picture[]} */ ([]),
  classes: /** @type {Map<number, string>} */ (new Map()),
  notices: /** @type {string[]} */ ([]),
  altered: "",
  trouble: optional(""),
  video: false,
  shapes: /** @type {Keyed<Shape>} */ ({}),
  command: "",
  counting: /** @type {[stage: string, done: number, total: number] | null} */ (null),
  overlaps: /** @type {[sameClass: number, anyClass: number]} */ ([1, 1]),
  effort: /** @type {[corrections: number, objects: number][]} */ ([]),
  learner: /** @type {Learner | null} */ (null),

  // The open picture.
  name: "",
  sheet: /** @type {Sheet | null} */ (null),
  pictureProblem: optional(""),
  /** Whether the user has begun on it. From then on, its suggestions stay as they are. */
  touched: false,
  suggestions: /** @type {Keyed<Box>} */ ({}),
  looking: false,
  suggestionProblem: optional(""),
  modelThreshold: 0.5,

  // The user's choices.
  mode: /** @type {"label" | "count"} */ ("label"),
  classId: 0,
  chosenThreshold: optional(0),
  selected: optional(""),
  /** The box that was just drawn. It has no handles until it is clicked, so the next can touch it. */
  fresh: optional(""),
  hovered: optional(""),
  hoveredClass: optional(0),
  /** Where the keyboard's own pointer is, while that is in use. */
  aim: /** @type {Point | null} */ (null),

  /** Why the server cannot be reached. */
  offline: optional(""),
  saveProblem: optional(""),
};

/** @type {(() => void)[]} */
const views = [];
let scheduled = false;

/** @param {() => void} view */
export const onUpdate = (view) => views.push(view);

/** @param {Partial<typeof state>} changes */
export function update(changes = {}) {
  Object.assign(state, changes);
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const view of views) view();
  });
}

export const threshold = () => state.chosenThreshold ?? state.modelThreshold;

/** As `is_taken` in suggestions.py, which cannot be waited for. @param {Box} box @param {Box} other */
export function isTakenBy(box, other) {
  if (other.kind === "ignore" && shared(box, other) >= area(box) / 2) return true;
  return iou(box, other) >= state.overlaps[box.class_id === other.class_id ? 0 : 1];
}

let open = { from: /** @type {unknown[]} */ ([]), found: /** @type {[string, Box][]} */ ([]) };

/** Those that no label answers, whatever their confidence. A finished picture has none. */
export function openSuggestions() {
  const { sheet, suggestions, classes } = state;
  if (!sheet || sheet.complete) return [];
  const from = [sheet, suggestions, [...classes.keys()].join()];
  if (from.some((each, index) => each !== open.from[index])) {
    const labels = Object.values(sheet.boxes);
    const found = Object.entries(suggestions).filter(
      ([key, box]) => classes.has(box.class_id) && !sheet.boxes[key] && !labels.some((label) => isTakenBy(box, label)),
    );
    open = { from, found };
  }
  return open.found;
}

/** @param {[string, Box]} suggestion */
export const isSure = ([, { confidence = 0 }]) => confidence >= threshold();

export const shownSuggestions = () => openSuggestions().filter(isSure);

/** The labels and suggestions that are drawn, by key. @returns {Map<string | null, Box>} */
export function visibleBoxes() {
  const labels = Object.entries(state.sheet?.boxes ?? {}).filter(([, box]) => box.kind !== "rejected");
  return new Map([...shownSuggestions(), ...labels]);
}

export const objectsHere = () => Object.values(state.sheet?.boxes ?? {}).filter((box) => box.kind === "object");

/** @param {Picture} picture */
export const objectCount = (picture) => sum(Object.values(picture.counts));

/** @param {Complete} complete @param {number} objects @param {string | null} problem */
export function standing(complete, objects, problem) {
  if (problem) return "damaged";
  if (complete !== false) return complete ? "finished" : "loaded";
  return objects ? "started" : "new";
}

/** @param {Picture} picture */
export const standingOf = (picture) => standing(picture.complete, objectCount(picture), picture.problem);

/** What is typed to choose a class. @param {number} classId */
export const classNumber = (classId) => [...state.classes.keys()].indexOf(classId) + 1;

/** @param {number} classId */
export const classTotal = (classId) => sum(state.pictures.map(({ counts }) => counts[classId] ?? 0));
