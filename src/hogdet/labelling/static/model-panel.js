// The slider for suggestions, the model that makes them, and how much correcting they need.

import { $, element, enableIf, rebuild, setText, showIf, svg } from "./dom.js";
import { clamp, sum } from "./geometry.js";
import { onUpdate, openSuggestions, shownSuggestions, state, threshold, update } from "./state.js";
import { counted, percent } from "./words.js";

const slider = element("threshold", HTMLInputElement);
const [LEAST, BARS, LAST_PICTURES] = [Number(slider.min), 19, 5];

/** @param {number} value */
const choose = (value) => update({ chosenThreshold: clamp(value, LEAST, 1), touched: true });

/** @param {number} by */
export const moveThreshold = (by) => choose(threshold() + by);

slider.oninput = () => choose(slider.valueAsNumber);
$("threshold-reset").onclick = () => update({ chosenThreshold: null });

/** @param {Model} model */
export function modelName({ kind, pictures, self_trained }) {
  if (kind === "given") return "the model that you gave";
  if (kind === "quick") return "a quick guess from your first boxes";
  if (!pictures) return "the model that was trained earlier";
  return `the model trained on ${counted(pictures, "finished picture")}${self_trained ? " and the unlabelled ones" : ""}`;
}

/** Heights are from 0 to 1. @param {[height: number, isMarked: boolean][]} columns @param {number} room */
const bars = (columns, room) =>
  columns.map(([height, isMarked], index) => {
    const place = { x: (100 * index) / room, y: 20 * (1 - height), width: 85 / room, height: 20 * height };
    return svg("rect", { class: isMarked ? "shown" : "", ...place });
  });

/** A histogram over the slider, which shows where a gap is. @param {number[]} confidences */
function histogram(confidences) {
  /** @param {number} each */
  const binOf = (each) => clamp(Math.floor(((each - LEAST) / (1 - LEAST)) * BARS), 0, BARS - 1);
  const bins = Array.from({ length: BARS }, (_, bin) => confidences.filter((each) => binOf(each) === bin));
  const most = Math.max(4, ...bins.map((bin) => bin.length));
  return bars(
    bins.map((bin) => [Math.sqrt(bin.length / most), bin.some((each) => each >= threshold())]),
    BARS,
  );
}

/** @param {Learner} learner */
function activity({ training, problem, to_finish, newest }) {
  if (training) return newest.length ? "Training a newer model…" : "Training the first model…";
  if (problem) return `Training: ${problem}.`;
  return to_finish ? `Finish ${counted(to_finish, "more picture")} to train a model with a score.` : "";
}

function drawEffort() {
  const [{ effort }, last] = [state, state.effort.slice(-LAST_PICTURES)];
  const [corrections, objects] = [0, 1].map((column) => sum(last.map((row) => row[column])));
  const pictures = last.length > 1 ? `${last.length} pictures` : "picture";
  showIf("effort", last.length);
  setText(
    "effort-text",
    `The last ${pictures} needed ${counted(corrections, "correction")} for ${counted(objects, "object")}.`,
  );
  const most = Math.max(4, ...effort.map(([each]) => each));
  const chart = element("effort-history", SVGElement);
  chart.toggleAttribute("hidden", effort.length < 3);
  rebuild(chart, effort, () =>
    bars(
      effort.map(([each], index) => [Math.max(each / most, 0.05), index >= effort.length - LAST_PICTURES]),
      20,
    ),
  );
}

onUpdate(() => {
  const confidences = openSuggestions().map(([, each]) => each.confidence ?? 0);
  slider.valueAsNumber = threshold();
  setText("threshold-text", `At least ${percent(threshold())} sure`);
  setText("suggested", confidences.length ? `${shownSuggestions().length} of ${confidences.length} shown` : "");
  showIf("threshold-reset", state.chosenThreshold !== null);
  rebuild(element("confidences", SVGElement), [confidences, threshold()], () => histogram(confidences));
  drawEffort();

  const { learner, sheet } = state;
  if (!learner) return;
  const [model, isOpen] = [learner.models[0], sheet && !sheet.complete];
  const isBehind = isOpen && learner.is_behind && state.touched && !state.looking;
  enableIf("look-again", isOpen && !state.looking);
  $("look-again").classList.toggle("urged", Boolean(isBehind));
  setText("look-again-text", isBehind ? "Use the newer model" : "Look again");
  const others = model?.kind !== "quick" && learner.models.some(({ kind }) => kind === "quick");
  setText(
    "source",
    model ? `Suggestions come from ${modelName(model)}.${others ? " New classes get a quick guess." : ""}` : "",
  );
  showIf("score", typeof model?.score === "number");
  setText("score-value", typeof model?.score === "number" ? (100 * model.score).toFixed(0) : "");
  setText(
    "score-note",
    model?.pictures < 15 ? "Rough, since it is tested on only a few of them" : "On some that were kept out of training",
  );
  setText("learning", activity(learner));
  $("learning").classList.toggle("busy", learner.training);
});
