// The one state machine that decides what a press, a drag or a key on the stage means.
//
//   idle ─ press ─▶ pressed ─ release ─▶ a click, or a right click
//                      ├─ move ─▶ dragging (the tool's) or panning
//                      └─ a second finger, also while dragging ─▶ pinching
//   idle ─ B ─▶ aiming, where the arrows move a pointer and Enter sets a corner
//
// Escape, or leaving the picture, drops what is half done. Until `idle`, no other key acts.

import { boxTool } from "./box-tool.js";
import { $, dropFocus, element, svg } from "./dom.js";
import { clamp, distance, minus } from "./geometry.js";
import { shapeTool } from "./shape-tool.js";
import { onUpdate, state, update } from "./state.js";
import { bringIntoView, inside, middle, pan, toPicture, toScreen, view, zoom } from "./view.js";

/**
 * @type {{ is: "idle" | "panning" | "pinching" } | { is: "pressed", at: Point, point: Point, button: number, slop: number }
 *   | { is: "dragging", drag: Drag } | { is: "aiming", drag: Drag | null }}
 */
let now = { is: "idle" };
/** The pointers that take part, and where on the stage they are. @type {Map<number, Point>} */
const down = new Map();
let isFinger = false;

const stage = $("stage");
const tool = () => (state.mode === "label" ? boxTool : shapeTool);

export const gesture = () => now.is;

export function cancel() {
  now = { is: "idle" };
  down.clear();
  tool().cancel();
  update({ aim: null });
}

export function startAiming() {
  if (!state.sheet) return;
  now = { is: "aiming", drag: null };
  update({ aim: inside(toPicture(middle())), selected: null, hovered: null });
}

/** By pixels of the screen. @param {Point} by */
export function moveAim([dx, dy]) {
  if (now.is !== "aiming" || !state.aim) return;
  const aim = inside([state.aim[0] + dx / view.scale, state.aim[1] + dy / view.scale]);
  bringIntoView({ corners: [...aim, ...aim] });
  if (now.drag) now.drag.move(aim);
  else if (state.mode === "count") tool().hover(aim);
  update({ aim });
}

export function markAim() {
  if (now.is !== "aiming" || !state.aim) return;
  if (now.drag) {
    now.drag.end();
    now = { is: "idle" };
    update({ aim: null });
  } else now.drag = tool().mark(state.aim);
}

/** @param {MouseEvent} event @returns {Point} */
function onStage(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** @param {Point} at */
function hover(at) {
  if (!state.sheet) return;
  const cursor = tool().hover(toPicture(at));
  stage.style.setProperty("--cursor", cursor);
  stage.classList.toggle("guided", cursor === "crosshair" && state.mode === "label");
}

/** @param {Point} at */
function placeGuides([x, y]) {
  $("guide-x").style.left = `${x}px`;
  $("guide-y").style.top = `${y}px`;
}

stage.onpointerdown = (event) => {
  const isTouch = event.pointerType === "touch";
  if (!state.sheet || (down.size && isTouch && !isFinger)) return; // A palm, beside a pen.
  if (now.is === "aiming" || (down.size && !isTouch)) cancel();
  dropFocus();
  stage.setPointerCapture(event.pointerId);
  const at = onStage(event);
  down.set(event.pointerId, at);
  isFinger = isTouch;
  view.reach = isTouch ? 16 : 6;
  if (down.size > 1) {
    if (now.is === "dragging") tool().cancel();
    now = { is: "pinching" };
  } else if (event.button === 1 || stage.classList.contains("panning")) now = { is: "panning" };
  else {
    // The least move makes a right press a pan, which costs nothing if a click was meant.
    const slop = event.button ? 1.5 : event.pointerType === "mouse" ? 4 : 8;
    now = { is: "pressed", at, point: toPicture(at), button: event.button, slop };
  }
};

stage.onpointermove = (event) => {
  const [at, last] = [onStage(event), down.get(event.pointerId)];
  if (now.is !== "aiming") placeGuides(at);
  if (now.is === "idle") hover(at);
  if (!last) return;
  down.set(event.pointerId, at);
  if (now.is === "pressed" && distance(at, now.at) > now.slop) {
    now = now.button ? { is: "panning" } : { is: "dragging", drag: tool().drag(now.point) };
    update({ touched: state.touched || now.is === "dragging" });
  }
  if (now.is === "dragging") now.drag.move(toPicture(at));
  if (now.is === "panning") pan(minus(at, last));
  if (now.is === "pinching") pinch(at, last, [...down].find(([id]) => id !== event.pointerId)?.[1]);
};

/** Keeps the picture under both fingers. @param {Point} at @param {Point} last @param {Point | undefined} other */
function pinch(at, last, other) {
  if (!other) return;
  zoom((distance(at, other) || 1) / (distance(last, other) || 1), [(last[0] + other[0]) / 2, (last[1] + other[1]) / 2]);
  if (!view.fitted) pan([(at[0] - last[0]) / 2, (at[1] - last[1]) / 2]);
}

stage.onpointerup = (event) => {
  if (!down.delete(event.pointerId) || down.size) return;
  const ended = now;
  now = { is: "idle" };
  if (ended.is === "dragging") ended.drag.end();
  if (ended.is === "pressed") tool()[ended.button ? "rightClick" : "click"](ended.point);
  if (!isFinger) hover(onStage(event));
};

stage.onpointercancel = (event) => down.has(event.pointerId) && cancel();
stage.onpointerleave = () => update({ hovered: null });
stage.oncontextmenu = (event) => event.preventDefault();
stage.ondragstart = (event) => event.preventDefault();
addEventListener("leaving", cancel);

stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // A pinch on a touchpad.
    zoom(Math.exp(-clamp(pixels, -150, 150) / 400), onStage(event));
    if (now.is === "idle") hover(onStage(event));
  },
  { passive: false },
);

onUpdate(() => {
  $("picture").style.opacity = state.sheet ? "1" : state.pictureProblem ? "0" : "0.6";
  stage.classList.toggle("aiming", Boolean(state.aim));
  if (state.aim) placeGuides(toScreen(state.aim));
  const [overlay, drawn] = [element("overlay", SVGElement), svg("g", {})];
  for (const node of state.sheet ? tool().draw() : []) drawn.append(node);
  if (!drawn.isEqualNode(overlay.firstChild)) overlay.replaceChildren(drawn);
});
