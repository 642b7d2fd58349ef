// Going from picture to picture. The address names the open one, so Back and reloading work.

import { element, toast } from "./dom.js";
import { ask } from "./server.js";
import { standingOf, state } from "./state.js";
import { open } from "./sync.js";

export const filter = element("filter", HTMLSelectElement);

/** @param {string} name */
const addressOf = (name) => `#${new URLSearchParams({ picture: name })}`;

/** @param {string} name */
export function goTo(name) {
  if (name !== state.name) history.pushState(null, "", addressOf(name));
  open(name);
}

export async function openFromAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1)).get("picture");
  const known = state.pictures.find((picture) => picture.name === wanted);
  const name = known?.name ?? (await nextToDo(false).catch(() => null)) ?? state.pictures[0]?.name;
  if (!name) return;
  history.replaceState(null, "", addressOf(name));
  open(name);
}

/** The pictures that the filter lets through. The open one stays, so as not to vanish. */
export function listed() {
  const wanted = filter.value === "unfinished" ? ["new", "started"] : [filter.value];
  if (filter.value === "all") return state.pictures;
  return state.pictures.filter((picture) => wanted.includes(standingOf(picture)) || picture.name === state.name);
}

/** @param {number} step @returns {string | undefined} */
export function neighbour(step) {
  const list = listed();
  return list[list.findIndex((picture) => picture.name === state.name) + step]?.name;
}

/** @param {number} step */
export function goBy(step) {
  const name = neighbour(step);
  if (name) goTo(name);
}

/** A review goes through the labelled pictures in order. @param {boolean} isReview @returns {Promise<string | undefined>} */
export async function nextToDo(isReview) {
  const here = state.pictures.findIndex((picture) => picture.name === state.name);
  const onwards = [...state.pictures.slice(here + 1), ...state.pictures.slice(0, Math.max(here, 0))];
  /** @param {Complete} complete */
  const first = (complete) => onwards.find((picture) => picture.complete === complete && !picture.problem)?.name;
  if (isReview && first(null)) return first(null);
  const byModel = element("useful-first", HTMLInputElement).checked;
  return (byModel ? (await ask("next_picture", { after: state.name })).name : first(false)) ?? first(null);
}

addEventListener("popstate", openFromAddress);
addEventListener("vanished", () => {
  toast(`${state.name} is no longer in the folder.`);
  openFromAddress();
});
