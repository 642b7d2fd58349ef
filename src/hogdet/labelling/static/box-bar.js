// The bar over the picture: it names the highlighted box, and has buttons for the selected one.

import { accept, giveClass, remove, selection, target, toggleIgnored } from "./boxes.js";
import { $, colourOf, dropFocus, element, html, rebuild, setText, showIf } from "./dom.js";
import { onUpdate, state, visibleBoxes } from "./state.js";
import { percent } from "./words.js";

const classes = element("box-class", HTMLSelectElement);

classes.onchange = () => {
  giveClass(Number(classes.value));
  dropFocus();
};
$("box-accept").onclick = () => accept(selection());
$("box-ignore").onclick = () => toggleIgnored(selection());
$("box-remove").onclick = () => remove(selection());

onUpdate(() => {
  const box = state.mode === "label" ? visibleBoxes().get(target()) : undefined;
  showIf("tag", box);
  showIf("box-actions", box && target() === selection());
  if (!box) return;
  const name = box.kind === "ignore" ? "Area to ignore" : state.classes.get(box.class_id);
  const facts = [box.confidence && `${percent(box.confidence)} sure`, box.angle && `${Math.round(box.angle)}°`];
  rebuild($("tag"), [name, box.class_id, facts], () => [
    html("b", { colour: colourOf(box.class_id) }, name),
    facts.filter(Boolean).join(", "),
  ]);
  rebuild(classes, [...state.classes], () =>
    [...state.classes].map(([value, text]) => html("option", { value }, text)),
  );
  classes.value = `${box.class_id}`;
  showIf("box-class", state.classes.size > 1 && box.kind !== "ignore");
  showIf("box-accept", box.kind === "suggestion");
  setText("box-ignore", box.kind === "ignore" ? "Count it" : "Ignore");
});
