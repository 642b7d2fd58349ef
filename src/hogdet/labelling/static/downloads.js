// The dialog that gives the model, the labels and the counts.

import { $, element, html, setText, showIf } from "./dom.js";
import { sum } from "./geometry.js";
import { modelName } from "./model-panel.js";
import { flush, unsent } from "./outbox.js";
import { fetchFile } from "./server.js";
import { objectCount, onUpdate, standingOf, state, update } from "./state.js";
import { refresh } from "./sync.js";
import { counted, messageOf, percent } from "./words.js";

const dialog = element("downloads", HTMLDialogElement);
const [unfinished, bySlider] = ["unfinished", "by-slider"].map((id) => element(id, HTMLInputElement));

let isBusy = false;
let outcome = "";

export function showDownloads(message = "") {
  if (!isBusy) outcome = message;
  unfinished.checked = bySlider.checked = false;
  dialog.showModal();
  update();
}

/** @param {string} request */
async function download(request, fields = {}) {
  if (isBusy) return;
  isBusy = true;
  update();
  try {
    await flush();
    if (unsent()) throw new Error("some changes are not saved yet, and it would lack them");
    const { url, name } = await fetchFile(request, fields);
    html("a", { href: url, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
    outcome = `Downloaded ${name}.`;
  } catch (error) {
    outcome = `That did not work: ${messageOf(error)}.`;
  }
  await refresh();
  isBusy = false;
  update();
}

function progress() {
  if (state.counting) return `Counting in picture ${state.counting[1] + 1} of ${state.counting[2]}…`;
  return state.learner?.training ? "Training on your latest changes first…" : "Working…";
}

function counter() {
  const model = state.learner?.newest[0];
  if (model) return `${modelName(model)}, which counts what it is ${percent(model.threshold)} sure of`;
  return state.learner?.to_finish
    ? "a quick guess, which is rough until three pictures are finished"
    : "the model that is in training";
}

$("download-model").onclick = () => download("download_model");
$("download-counts").onclick = () =>
  download("download_counts", { threshold: bySlider.checked ? state.chosenThreshold : null });
for (const button of $("formats").querySelectorAll("button")) {
  button.onclick = () => download("download_labels", { format: button.value, unfinished: unfinished.checked });
}
addEventListener("allfinished", () => showDownloads("Every picture is finished."));

onUpdate(() => {
  if (!dialog.open) return;
  const finished = state.pictures.filter((picture) => picture.complete !== false);
  const boxes = sum(finished.map(objectCount));
  setText("label-total", `${counted(boxes, "box", "boxes")} in ${counted(finished.length, "finished picture")}.`);
  const started = state.pictures.filter((picture) => standingOf(picture) === "started").length;
  showIf("unfinished-choice", started);
  setText(
    "unfinished-text",
    `Add ${counted(started, "unfinished picture")}, whose missing boxes will pass for background`,
  );
  const left = state.pictures.length - finished.length;
  setText("counter", `A row for each picture.${left ? ` The ${left} unfinished are counted by ${counter()}.` : ""}`);
  showIf("slider-choice", left && state.chosenThreshold !== null);
  setText("slider-text", `Count from the slider's ${percent(state.chosenThreshold ?? 0)} instead`);

  for (const button of dialog.querySelectorAll("section button")) button.ariaDisabled = `${isBusy}`;
  setText("download-status", isBusy ? progress() : outcome);
  $("download-status").classList.toggle("busy", isBusy);
});
