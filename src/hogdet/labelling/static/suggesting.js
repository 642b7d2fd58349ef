// Fetches the open picture's suggestions. Once the user has begun on it, none that they can see
// changes, unless they ask for another look.

import { toast } from "./dom.js";
import { flush } from "./outbox.js";
import { ask, serial, statusOf } from "./server.js";
import { isSure, isTakenBy, shownSuggestions, state, update } from "./state.js";
import { messageOf } from "./words.js";

const NOTICE_MILLISECONDS = 700;

let isAsked = false;
let generation = -1;
let swappedAt = -Infinity;
let looks = 0;

export const shownKeys = () => shownSuggestions().map(([key]) => key);

/** Whether the boxes changed by themselves too recently to have been seen. */
export const justSwapped = () => performance.now() - swappedAt < NOTICE_MILLISECONDS;

const fetchSuggestions = serial(async () => {
  await flush();
  const { name, sheet, learner } = state;
  if (!sheet || sheet.complete) return;
  const [asked, anew] = [isAsked, isAsked || !state.touched];
  isAsked = false;
  generation = learner?.generation ?? -1;
  try {
    /** @type {{ suggestions: Keyed<Box>, threshold: number }} */
    const { suggestions, threshold } = await ask("suggest", { name, same_model: !anew });
    if (state.name !== name || state.sheet?.content[0] !== sheet.content[0]) return;
    const earlier = shownKeys();
    const kept = asked || !state.touched ? [] : Object.entries(state.suggestions).filter(isSure);
    if (anew && kept.length) return; // The user began meanwhile.
    const added = Object.entries(suggestions)
      .filter(([, box]) => !kept.some(([, other]) => isTakenBy(box, other)))
      .map(([key, box]) => [key, { ...box, kind: "suggestion" }]);
    const modelThreshold = kept.length && earlier.length ? state.modelThreshold : threshold;
    update({ suggestions: Object.fromEntries([...added, ...kept]), modelThreshold, suggestionProblem: null });
    if (anew && !asked && earlier.length && earlier.join() !== shownKeys().join()) {
      swappedAt = performance.now();
      toast("A newer model has looked at this picture.");
    }
  } catch (error) {
    if (state.name === name && statusOf(error)) update({ suggestionProblem: messageOf(error) });
    if (!statusOf(error)) generation = -1;
  }
});

export async function look() {
  looks++;
  update({ looking: true });
  await fetchSuggestions();
  update({ looking: --looks > 0 });
  dispatchEvent(new Event("looked"));
}

export function lookAgain() {
  isAsked = true;
  look();
}

/** After the server has told how things stand. */
export function followModel() {
  if (!state.sheet || state.sheet.complete || state.looking) return;
  if (generation < 0 || (generation !== state.learner?.generation && !state.touched)) look();
}

addEventListener("edited", look);
