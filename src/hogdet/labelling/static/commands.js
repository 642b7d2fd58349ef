// What the buttons and the keys do.

import { accept, copyFromPrevious, remove, stepThrough, target, toggleIgnored, turnBy } from "./boxes.js";
import { element } from "./dom.js";
import { showDownloads } from "./downloads.js";
import { redo, undo } from "./edits.js";
import { finish, reopen } from "./finishing.js";
import { cancel, startAiming } from "./gestures.js";
import { moveThreshold } from "./model-panel.js";
import { goBy, goTo } from "./navigation.js";
import { chooseKind, finishShape } from "./shape-tool.js";
import { state, update } from "./state.js";
import { lookAgain } from "./suggesting.js";
import { fit, isInView, zoom } from "./view.js";

const ZOOM_STEP = 1.5;

/** @param {typeof state.mode} mode */
function setMode(mode) {
  if (mode !== state.mode) cancel();
  update({ mode });
}

/** Brings what is undone or redone into view. @param {() => Edit | null} replay */
function revealing(replay) {
  const before = state.sheet?.boxes ?? {};
  const edit = replay();
  if (!edit) return;
  setMode(edit.request === "edit_shapes" ? "count" : "label");
  if (edit.request === "edit_shapes") fit();
  if (edit.request !== "edit") return;
  const boxes = Object.entries(edit.boxes).map(([key, box]) => box ?? before[key]);
  if (edit.name !== state.name) goTo(edit.name);
  else if (boxes.some((box) => box && !isInView(box))) fit();
}

/** By the button's id. */
export const BUTTONS = {
  "mode-label": () => setMode("label"),
  "mode-count": () => setMode("count"),
  undo: () => revealing(undo),
  redo: () => revealing(redo),
  "show-keys": () => element("keys", HTMLDialogElement).showModal(),
  "show-downloads": () => showDownloads(),
  "zoom-in": () => zoom(ZOOM_STEP),
  "zoom-out": () => zoom(1 / ZOOM_STEP),
  "zoom-fit": fit,
  "look-again": lookAgain,
  "copy-boxes": () => {
    fit();
    copyFromPrevious();
  },
  previous: () => goBy(-1),
  next: () => goBy(1),
  reopen,
  finish,
};

/** @type {Keyed<() => unknown>} */
export const VIEW_KEYS = { "+": BUTTONS["zoom-in"], "=": BUTTONS["zoom-in"], "-": BUTTONS["zoom-out"], f: fit };

const COMMON_KEYS = { "?": BUTTONS["show-keys"], b: startAiming, d: BUTTONS["show-downloads"] };

/** For each mode. @type {Keyed<Keyed<(event: KeyboardEvent) => unknown>>} */
export const KEYS = {
  label: {
    ...COMMON_KEYS,
    enter: finish,
    delete: () => remove(target()),
    backspace: () => remove(target()),
    x: () => remove(target()),
    a: () => accept(target()),
    i: () => toggleIgnored(target()),
    n: () => stepThrough(1),
    p: () => stepThrough(-1),
    q: ({ shiftKey }) => turnBy(shiftKey ? -15 : -1),
    e: ({ shiftKey }) => turnBy(shiftKey ? 15 : 1),
    c: BUTTONS["copy-boxes"],
    r: lookAgain,
    o: reopen,
    "[": () => moveThreshold(-0.05),
    "]": () => moveThreshold(0.05),
  },
  count: { ...COMMON_KEYS, enter: finishShape, l: () => chooseKind("line"), z: () => chooseKind("zone") },
};

/** Any other key that is held down acts once, or it would finish pictures and remove boxes unseen. */
export const REPEATING = [..."npqe[]"];
