// Whether the work is saved, and what is wrong with the folder.

import { $, html, rebuild, setText, showIf, toast } from "./dom.js";
import { discard, unsent } from "./outbox.js";
import { ask, server } from "./server.js";
import { onUpdate, state, update } from "./state.js";
import { counted, sentence } from "./words.js";

const MOST_NOTICES = 3;

const dismissed = new Set();

const altered = () =>
  state.altered &&
  `These pictures have changed since they were labelled, so their labels are set aside: ${state.altered}.`;
const notices = () => [altered(), ...state.notices].filter((notice) => notice && !dismissed.has(notice));

$("dismiss").onclick = () => {
  for (const notice of notices().slice(0, MOST_NOTICES)) dismissed.add(notice);
  update();
};
$("reattach").onclick = () => ask("reattach").catch((error) => toast(sentence(error)));
$("discard").onclick = () => confirm(`Give up ${counted(unsent(), "unsaved change")}?`) && discard();

function trouble() {
  const waiting = unsent() ? ` This tab keeps ${counted(unsent(), "change")} until then.` : "";
  if (state.offline)
    return `${sentence(state.offline)} To go on, run hogdet label on ${server.folder} again.${waiting}`;
  if (state.saveProblem) return `Not saved yet: ${state.saveProblem}.${waiting}`;
  return state.trouble && `${state.trouble}.`;
}

onUpdate(() => {
  const problem = trouble();
  const failed = unsent() > 0 && Boolean(problem);
  setText("saved", failed ? "Not saved" : unsent() ? "Saving…" : "Saved");
  $("saved").classList.toggle("failed", failed);
  const lines = problem ? [problem] : notices().slice(0, MOST_NOTICES);
  rebuild($("banner-text"), lines, () => lines.map((line) => html("p", {}, line)));
  showIf("banner", lines.length);
  showIf("dismiss", !problem);
  showIf("reattach", lines.includes(altered()));
  showIf("discard", state.saveProblem && !state.offline);
});
