// Changes on their way to the server. The browser stores them until they arrive, so they outlast
// a reload, a closed tab and a stopped server. One that fails holds up only those that build on it.

import { toast } from "./dom.js";
import { ask, serial, server, statusOf } from "./server.js";
import { update } from "./state.js";
import { messageOf } from "./words.js";

const PREFIX = `unsent ${JSON.stringify(server.folder)} `;
const OWN_KEY = PREFIX + crypto.randomUUID();

/** @type {Edit[]} */
let waiting = [];
/** For each request that is under way, the changes that its answer may not hold. @type {Set<Edit[]>} */
const watchers = new Set();

// A tab holds the lock on its key for as long as it is open.
await new Promise((held) => navigator.locks.request(OWN_KEY, () => new Promise(() => held(null))));

export const unsent = () => waiting.length;

/** @param {Edit} edit */
export function post(edit) {
  for (const edits of watchers) edits.push(edit);
  keep([...waiting, edit]);
  flush();
}

export function discard() {
  keep([]);
  update({ saveProblem: null });
  dispatchEvent(new Event("refused"));
}

/** Asks the server, and also gives the changes that its answer may lack. @param {string} request @param {object} fields */
export async function askWithEdits(request, fields) {
  const edits = [...waiting];
  watchers.add(edits);
  return { answer: await ask(request, fields).finally(() => watchers.delete(edits)), edits };
}

export const flush = serial(async () => {
  await adoptFromClosedTabs();
  if (!waiting.length) return;
  const stuck = new Set();
  let saveProblem = null;
  for (const edit of waiting) {
    const subject = edit.request === "edit" ? `/${edit.name}` : edit.request;
    if (stuck.has(subject)) continue;
    const { request, ...fields } = edit;
    try {
      await ask(request, fields);
    } catch (error) {
      if (!statusOf(error)) return update({ offline: messageOf(error) });
      if (statusOf(error) !== 400) {
        stuck.add(subject);
        saveProblem = messageOf(error);
        continue;
      }
      toast(`A change was refused: ${messageOf(error)}.`);
      dispatchEvent(new Event("refused"));
    }
    keep(waiting.filter((other) => other !== edit));
  }
  update({ saveProblem });
  if (!saveProblem) dispatchEvent(new Event("saved"));
});

/** @param {Edit[]} edits */
function keep(edits) {
  waiting = edits;
  try {
    if (edits.length) localStorage.setItem(OWN_KEY, JSON.stringify(edits));
    else localStorage.removeItem(OWN_KEY);
  } catch {
    toast("The browser's storage is full. Keep this tab open until the changes are saved.");
  }
  update();
}

async function adoptFromClosedTabs() {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
    await navigator.locks.request(key, { ifAvailable: true }, (lock) => {
      if (!lock) return;
      keep([...JSON.parse(localStorage.getItem(key) ?? "[]"), ...waiting]);
      localStorage.removeItem(key);
    });
  }
}
