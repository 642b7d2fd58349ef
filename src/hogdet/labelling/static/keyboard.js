// Who has a key: a text field, a dialog, a control, the gesture that is under way, or the page.

import { grow, nudge } from "./boxes.js";
import { typeDigit } from "./classes.js";
import { BUTTONS, KEYS, REPEATING, VIEW_KEYS } from "./commands.js";
import { $, dropFocus } from "./dom.js";
import { cancel, gesture, markAim, moveAim } from "./gestures.js";
import { goBy } from "./navigation.js";
import { state } from "./state.js";

const AIM_STEP = 12;

/** @type {Keyed<Point>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/** The style that the stage has while each is held. @type {Keyed<string>} */
const HELD = { " ": "panning", h: "peeking" };

const stage = $("stage");
const nothing = () => {};

/** @param {KeyboardEvent} event @param {string} key */
function isForControl({ target, isComposing }, key) {
  if (isComposing || !(target instanceof Element) || document.querySelector("dialog[open]")) return true;
  if (target.matches("input:not([type])")) return true;
  if (target.matches("select")) return key !== "escape";
  if (target.matches("button")) return key === "enter" || key === " ";
  return target.matches("input") && (key === " " || key in ARROWS);
}

/** @param {KeyboardEvent} event @param {string} key */
function whileAiming({ shiftKey, repeat }, key) {
  const step = shiftKey ? 1 : AIM_STEP;
  if (key in ARROWS) return () => moveAim([ARROWS[key][0] * step, ARROWS[key][1] * step]);
  return key === "enter" && !repeat ? markAim : VIEW_KEYS[key];
}

/** @param {KeyboardEvent} event @param {string} key */
function whileIdle(event, key) {
  const { shiftKey, altKey } = event;
  if (key in ARROWS && shiftKey) return () => (altKey ? grow : nudge)(ARROWS[key]);
  if (key in ARROWS) return altKey ? undefined : () => goBy(ARROWS[key][0] + ARROWS[key][1]);
  if (key in VIEW_KEYS) return VIEW_KEYS[key];
  if (stage.classList.contains("peeking") || (event.repeat && !REPEATING.includes(key))) return undefined;
  if (/^\d$/.test(key) && state.mode === "label") return () => typeDigit(key, event.timeStamp);
  // With Alt, a letter opens one of the browser's menus.
  return altKey && /^[a-z]$/.test(key) ? undefined : KEYS[state.mode][key];
}

/** @param {KeyboardEvent} event @returns {((event: KeyboardEvent) => unknown) | undefined} */
function actionFor(event) {
  const key = event.key.toLowerCase();
  if (isForControl(event, key)) return undefined;
  // AltGr, which some keyboards need for brackets, is reported as Ctrl and Alt.
  if ((event.ctrlKey && !event.altKey) || event.metaKey) {
    const history = { z: event.shiftKey ? BUTTONS.redo : BUTTONS.undo, y: BUTTONS.redo }[key];
    return key === "a" || (history && gesture() !== "idle") ? nothing : history;
  }
  if (key === "escape") return stop;
  if (key in HELD) return () => stage.classList.add(HELD[key]);
  if (gesture() === "aiming") return whileAiming(event, key);
  return gesture() === "idle" ? whileIdle(event, key) : undefined;
}

function stop() {
  dropFocus();
  cancel();
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (event.key.toLowerCase() === "b") dropFocus(); // Enter is now for corners.
  action(event);
});
addEventListener("keyup", ({ key }) => stage.classList.remove(HELD[key?.toLowerCase()]));
addEventListener("blur", () => stage.classList.remove(...Object.values(HELD)));

// A control that is clicked does not take the keyboard, so that Enter still means "accept".
addEventListener("mousedown", (event) => {
  if (!(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  dropFocus();
});
addEventListener("click", ({ target, detail }) => {
  if (detail && target instanceof HTMLInputElement && target.hasAttribute("type")) target.blur();
});
