// The list of classes: choosing, adding, renaming, merging and deleting.

import { giveClass } from "./boxes.js";
import { $, colourOf, dropFocus, element, html, keyedRows, setText, textField, toast } from "./dom.js";
import { mergeClass } from "./edits.js";
import { ask } from "./server.js";
import { classTotal, objectsHere, onUpdate, state, update } from "./state.js";
import { refresh } from "./sync.js";
import { counted, sentence } from "./words.js";

const SECOND_DIGIT_MILLISECONDS = 600;

const newClass = element("new-class", HTMLInputElement);
let typed = { digits: "", time: 0 };
let naming = Promise.resolve();

/** Two digits in quick succession are one number, if there are that many classes. @param {string} digit @param {number} time */
export function typeDigit(digit, time) {
  const ids = [...state.classes.keys()];
  const joined = time - typed.time < SECOND_DIGIT_MILLISECONDS ? typed.digits + digit : digit;
  const digits = [joined, digit].find((number) => Number(number) - 1 in ids);
  typed = { digits: digits ?? "", time };
  if (digits) giveClass(ids[Number(digits) - 1]);
  else if (Number(digit) === ids.length + 1) newClass.focus();
}

/** One at a time, in the order of typing. @param {string} name @param {() => number | null} which */
function saveName(name, which, isChosen = false) {
  naming = naming.then(async () => {
    try {
      const answer = await ask("name_class", { name, class_id: which() });
      await refresh();
      if (isChosen) update({ classId: answer.class_id });
    } catch (error) {
      toast(sentence(error));
    }
  });
}

/** The first name takes the place of the stand-in, unless boxes have been drawn with that. */
function unusedStandIn() {
  const isUnused =
    [...state.classes.values()].join() === "object" && !classTotal(state.classId) && !objectsHere().length;
  return isUnused ? state.classId : null;
}

textField(
  newClass,
  () => "",
  (name) => {
    newClass.value = "";
    saveName(name, unusedStandIn, true);
  },
);

/** @param {number} classId */
function offerRemoval(classId) {
  const [dialog, into] = [element("class-removal", HTMLDialogElement), element("merge-into", HTMLSelectElement)];
  const [name, boxes] = [state.classes.get(classId), counted(classTotal(classId), "box", "boxes")];
  const others = [...state.classes].filter(([id]) => id !== classId);
  into.replaceChildren(...others.map(([value, text]) => html("option", { value }, text)));
  setText("removal-title", `Merge or delete ${name}`);
  setText("removal-text", `It has ${boxes}. Undo brings the class back.`);
  /** @param {number | null} other @param {MouseEvent} event */
  const remove = (other, { detail }) => {
    mergeClass(classId, other);
    dialog.close();
    // A second Enter must not finish the picture, but after a click the keys are the page's.
    if (detail) dropFocus();
    else newClass.focus();
  };
  $("merge-class").onclick = (event) => remove(Number(into.value), event);
  $("delete-class").onclick = (event) => remove(null, event);
  dialog.showModal();
}

/** @param {number} classId */
function row(classId) {
  const name = () => state.classes.get(classId) ?? "";
  const [swatch, label, count] = [
    html("b", { class: "swatch", colour: colourOf(classId) }),
    html("span"),
    html("small"),
  ];
  const field = html("input", { "aria-label": "Class name", maxlength: 80 });
  textField(field, name, (text) => saveName(text, () => classId));
  field.addEventListener("blur", () => document.hasFocus() && node.classList.remove("renaming"));
  const startRenaming = () => {
    node.classList.add("renaming");
    field.value = name();
    field.focus();
    field.select();
  };
  const pick = () => update({ classId, selected: null });
  const choose = html("button", { class: "choose", onclick: pick, ondblclick: startRenaming }, swatch, label);
  const rename = html("button", { class: "link", onclick: startRenaming }, "Rename");
  const remove = html("button", { class: "link", title: "Merge or delete", onclick: () => offerRemoval(classId) }, "✕");
  const node = html("li", {}, choose, field, rename, remove, count);
  node.onpointerenter = ({ pointerType }) => update({ hoveredClass: pointerType === "touch" ? null : classId });
  node.onpointerleave = () => update({ hoveredClass: null });

  /** @param {number} place */
  function draw(place) {
    const isCurrent = classId === state.classId;
    if (isCurrent && node.ariaCurrent === "false") node.scrollIntoView({ block: "nearest" });
    node.ariaCurrent = `${isCurrent}`;
    choose.title = name();
    rename.ariaLabel = `Rename ${name()}`;
    remove.ariaLabel = `Merge or delete ${name()}`;
    remove.hidden = state.classes.size < 2;
    setText(swatch, `${place + 1}`);
    setText(label, name());
    setText(count, `${objectsHere().filter((box) => box.class_id === classId).length} · ${classTotal(classId)}`);
  }
  return { node, draw };
}

const drawRows = keyedRows($("classes"), row);

onUpdate(() => {
  if (!state.classes.has(state.hoveredClass ?? -1)) state.hoveredClass = null;
  drawRows([...state.classes.keys()]);
});
