// Telling the user where they are, and what to do next.

import { $, enableIf, setText, showIf } from "./dom.js";
import { redoable, undoable } from "./edits.js";
import { isUnseen, toAccept } from "./finishing.js";
import { neighbour } from "./navigation.js";
import { server } from "./server.js";
import { drawing } from "./shape-tool.js";
import { objectCount, objectsHere, onUpdate, openSuggestions, shownSuggestions, standing, state } from "./state.js";

const STANDINGS = {
  new: "To do",
  started: "Started",
  finished: "Finished",
  loaded: "From a label file",
  damaged: "Cannot be read",
};
const hasNoMouse = matchMedia("(hover: none)");

const isTaught = () => state.learner?.newest.length || objectsHere().length || state.pictures.some(objectCount);
const isWaiting = () => state.mode === "label" && state.looking && !shownSuggestions().length && !state.sheet?.complete;

function shapeHint() {
  if (drawing.kind === "line") return "Drag across the path to draw a line. Drag an end to move it.";
  if (drawing.placed.length < 3) return "Click each corner of the zone in turn, or drag for a rectangle.";
  return "Click the first corner, or press Enter, to close the zone.";
}

function reviewHint() {
  const missed = shownSuggestions().length ? " Dashed boxes may be missed objects: click one to accept it." : "";
  return `These labels came with the folder. Correct any that are wrong.${missed}`;
}

function hint() {
  if (!state.sheet) return "";
  if (state.aim) return "The arrows move the cross, and finely with Shift. Enter sets a corner, and Escape stops.";
  if (state.mode === "count") return shapeHint();
  if (state.sheet.complete) return "This picture is finished. You can still change it, or reopen it for suggestions.";
  if (state.sheet.complete === null) return reviewHint();
  if (state.suggestionProblem) return `No suggestions: ${state.suggestionProblem}`;
  const removing = hasNoMouse.matches ? "Tap and remove" : "Right-click";
  if (toAccept().length)
    return `Dashed boxes are suggestions. ${removing} any that are wrong, and draw any that are missing.`;
  if (state.looking && !state.learner?.warm)
    return "Getting ready. The first run on a computer takes longest; you can go on drawing.";
  if (state.looking) return "Looking for objects…";
  if (openSuggestions().length) return "Draw any that are missing, or move the slider left for less sure suggestions.";
  if (objectsHere().length) return "Draw any that are missing. Finish only when every object has a box.";
  if (isTaught()) return "Nothing was found here. Drag a box around any object.";
  return hasNoMouse.matches
    ? "Zoom and pan with two fingers."
    : "Scroll to zoom, and drag with the right button to pan. Press ? for the keys.";
}

function finishText() {
  if (!state.sheet || state.sheet.complete) return "Go on";
  if (state.sheet.complete === null) return "Checked, go on";
  if (isUnseen()) return "Looking…";
  if (toAccept().length) return `Accept ${toAccept().length} and go on`;
  return objectsHere().length ? "Finish and go on" : "Nothing here, go on";
}

onUpdate(() => {
  const { name, sheet, learner } = state;
  const folder = server.folder.split(/[\\/]/).at(-1) ?? "";
  document.body.dataset.mode = state.mode;
  document.title = [name, folder, "hogdet label"].filter(Boolean).join(" · ");
  $("mode-label").ariaPressed = `${state.mode === "label"}`;
  $("mode-count").ariaPressed = `${state.mode === "count"}`;
  setText("folder", `${folder} /`);
  $("folder").title = server.folder;
  setText("name", name);
  const problem = state.pictures.find((picture) => picture.name === name)?.problem ?? null;
  const own = standing(sheet ? sheet.complete : false, objectsHere().length, problem);
  showIf("standing", sheet || problem);
  $("standing").dataset.standing = own;
  setText("standing", STANDINGS[own]);

  const message = state.pictureProblem ?? (learner ? "" : "Reading the folder's labels…");
  setText("stage-message", message);
  showIf("stage-message", message);
  showIf("welcome", sheet && !isTaught());
  setText("hint", hint());
  $("hint").classList.toggle("busy", isWaiting());
  setText("finish-text", finishText());
  enableIf("finish", (sheet || state.pictureProblem) && !isUnseen());
  $("finish").classList.toggle("modest", !toAccept().length && !objectsHere().length);
  showIf("reopen", sheet && sheet.complete !== false);
  enableIf("copy-boxes", sheet && state.pictures.some((picture) => picture.name !== name && objectCount(picture)));
  enableIf("undo", undoable.length);
  enableIf("redo", redoable.length);
  enableIf("previous", neighbour(-1));
  enableIf("next", neighbour(1));
});
