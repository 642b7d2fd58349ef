// Keeps `state` up with the server: the list of pictures, and the open one.

import { editedShapes, editedSheet } from "./edits.js";
import { askWithEdits, flush } from "./outbox.js";
import { fetchFile, serial, server, statusOf } from "./server.js";
import { state, update } from "./state.js";
import { followModel, look } from "./suggesting.js";
import { showPicture } from "./view.js";
import { messageOf } from "./words.js";

const POLL_MILLISECONDS = 600;

/** The run of the server that the revisions are from. */
let run = server.run;
let isStale = false;
/** The revision at which the open picture could not be shown. */
let failedAt = -1;

const entry = () => state.pictures.find((picture) => picture.name === state.name);

export const refresh = serial(async () => {
  const [asked, isRestarted] = [server.run, run !== server.run];
  try {
    const { answer, edits } = await askWithEdits("state", {
      since: isRestarted ? 0 : state.revision,
      name: state.name,
    });
    const { pictures, count, shapes, classes, ...rest } = answer;
    for (const picture of pictures) state.pictures[picture.index] = picture;
    state.pictures.length = count;
    update({ ...rest, classes: new Map(classes), shapes: edits.reduce(editedShapes, shapes), offline: null });
    if (!state.classes.has(state.classId)) update({ classId: classes[0][0] });
    run = asked;
    isStale ||= isRestarted;
  } catch (error) {
    return update({ offline: messageOf(error) });
  }
  if (state.learner && state.name) await followPicture();
});

export async function keepRefreshing() {
  await refresh();
  flush();
  setTimeout(keepRefreshing, POLL_MILLISECONDS);
}

async function followPicture() {
  const [{ name, sheet, pictureProblem }, picture] = [state, entry()];
  if (!picture) return dispatchEvent(new Event("vanished"));
  if (sheet ? picture.problem : pictureProblem && picture.revision !== failedAt) return reload();
  if (sheet && (isStale || picture.revision > sheet.revision)) {
    const newer = await fetchSheet(name).catch(() => null);
    if (!newer || state.name !== name || !state.sheet) return;
    if (newer.content[0] !== sheet.content[0]) return reload();
    isStale = false;
    const isReopened = state.sheet.complete && !newer.complete;
    update({ sheet: newer, touched: state.touched || isBegun(newer) });
    if (isReopened) look();
  }
  followModel();
}

/** @param {Sheet} sheet */
const isBegun = (sheet) => sheet.complete !== null && Object.keys(sheet.boxes).length > 0;

/** @param {string} name @returns {Promise<Sheet>} */
async function fetchSheet(name) {
  const { answer, edits } = await askWithEdits("sheet", { name });
  const sheet = edits.reduce(editedSheet, answer);
  // The server may yet drop a box that another tab has drawn too, so it is asked again.
  return sheet === answer ? sheet : { ...sheet, revision: -1 };
}

const load = serial(async () => {
  const { name } = state;
  try {
    const problem = entry()?.problem;
    if (problem) throw new Error(problem);
    const { url } = await fetchFile("picture", { name, small: false });
    if (state.name !== name) return URL.revokeObjectURL(url);
    await showPicture(url);
    const sheet = await fetchSheet(name);
    if (state.name !== name) return;
    update({ sheet, touched: isBegun(sheet) });
    look();
  } catch (error) {
    failedAt = entry()?.problem || statusOf(error) ? (entry()?.revision ?? -1) : -1;
    if (state.name === name) update({ pictureProblem: messageOf(error) });
  }
});

/** Nothing can be drawn or accepted until the picture and its labels are on the screen. */
function reload() {
  dispatchEvent(new Event("leaving"));
  const problems = { pictureProblem: null, suggestionProblem: null };
  update({ sheet: null, suggestions: {}, selected: null, hovered: null, ...problems });
  load();
}

/** @param {string} name */
export function open(name) {
  if (name === state.name && !state.pictureProblem) return;
  update({ name });
  reload();
}

addEventListener("saved", refresh);
addEventListener("looked", refresh);
addEventListener("refused", () => {
  isStale = true;
});
