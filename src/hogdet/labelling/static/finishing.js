// Finishing a picture and going on. Nothing is accepted that the user has had no chance to see.

import { asLabel } from "./boxes.js";
import { toast } from "./dom.js";
import { changeBoxes, undoable } from "./edits.js";
import { gesture } from "./gestures.js";
import { goTo, nextToDo } from "./navigation.js";
import { flush } from "./outbox.js";
import { shownSuggestions, state } from "./state.js";
import { justSwapped, look, shownKeys } from "./suggesting.js";
import { fit, isInView } from "./view.js";

let isBusy = false;

/** Labels that came with the folder are checked, and gain only what the user adds one by one. */
export const toAccept = () => (state.sheet?.complete === false ? shownSuggestions() : []);

export const isUnseen = () =>
  state.sheet?.complete === false && state.looking && !Object.keys(state.sheet.boxes).length && !toAccept().length;

export async function finish() {
  if (isBusy || !(state.sheet || state.pictureProblem)) return;
  isBusy = true;
  try {
    const isReview = state.sheet?.complete === null;
    if (state.sheet && !state.sheet.complete) {
      if (!(await isReady())) return;
      changeBoxes(Object.fromEntries(toAccept().map(([key, box]) => [key, asLabel(box)])), { complete: true });
    }
    await goOn(isReview);
  } finally {
    isBusy = false;
  }
}

export const reopen = () => state.sheet && state.sheet.complete !== false && changeBoxes({}, { complete: false });

async function isReady() {
  const [{ name }, shown, edit] = [state, shownKeys(), undoable.at(-1)];
  if (isUnseen()) return toast("Still looking for objects. The arrows skip this picture.");
  if (state.looking && !shown.length && state.sheet?.complete === false) await look();
  if (state.name !== name || undoable.at(-1) !== edit || gesture() !== "idle") return false;
  if (toAccept().some(([key]) => justSwapped() || !shown.includes(key)))
    return toast("Check the new suggestions first.");
  if (toAccept().every(([, box]) => isInView(box))) return true;
  fit();
  return toast("Some suggestions were out of view. Press Enter again to accept them all.");
}

/** @param {boolean} isReview */
async function goOn(isReview) {
  const { name } = state;
  if (state.offline) return;
  await flush();
  const next = await nextToDo(isReview).catch(() => name);
  if (state.name !== name) return;
  if (next) goTo(next);
  else dispatchEvent(new Event("allfinished"));
}
