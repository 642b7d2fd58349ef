// The list of lines and zones, and the command that counts with them.

import { $, colourOf, enableIf, html, keyedRows, setText, textField, toast } from "./dom.js";
import { changeShapes } from "./edits.js";
import { unsent } from "./outbox.js";
import { chooseKind, drawing, kindOf } from "./shape-tool.js";
import { onUpdate, state } from "./state.js";

/** @param {string} key */
function row(key) {
  const [swatch, name] = [html("b", { class: "swatch" }), () => state.shapes[key]?.name ?? ""];
  const field = textField(html("input", { "aria-label": "Name" }), name, (text) => {
    field.value = text.replaceAll("=", "-");
    if (Object.values(state.shapes).some((other) => other.name === field.value)) {
      field.value = name();
      toast("Each line and zone needs a name of its own.");
    } else if (name()) changeShapes({ [key]: { ...state.shapes[key], name: field.value } });
  });
  const remove = html("button", { class: "icon", onclick: () => changeShapes({ [key]: null }) }, "✕");

  /** @param {number} place */
  function draw(place) {
    swatch.style.setProperty("--colour", colourOf(place));
    setText(swatch, kindOf(state.shapes[key].points) === "line" ? "╱" : "▢");
    remove.ariaLabel = `Remove ${name()}`;
    if (document.activeElement !== field) field.value = name();
  }
  return { node: html("li", {}, swatch, field, remove), draw };
}

$("draw-line").onclick = () => chooseKind("line");
$("draw-zone").onclick = () => chooseKind("zone");
$("copy").onclick = () =>
  navigator.clipboard.writeText(state.command).then(
    () => toast("Copied. Paste it into a terminal."),
    () => toast("The browser did not allow that. Click the command, and copy it."),
  );

const drawRows = keyedRows($("shapes"), row);

onUpdate(() => {
  $("draw-line").ariaPressed = `${drawing.kind === "line"}`;
  $("draw-zone").ariaPressed = `${drawing.kind === "zone"}`;
  drawRows(Object.keys(state.shapes));
  setText("command", state.command);
  enableIf("copy", !unsent());
  const tracks = state.command.startsWith("hogdet track");
  const notes = [
    !state.learner?.newest.length && "This finds people. For anything else, finish a few pictures under Label.",
    tracks && !state.video && "Lines count in video, so put yours in place of the folder.",
    !tracks && "To pass or fail each photo, add what a zone should hold, such as --expect zone1=1.",
  ];
  setText("command-note", notes.filter(Boolean).join(" "));
  setText(
    "shape-help",
    tracks
      ? "A line counts what crosses it, each way. A zone counts what is inside, and for how long. An object is where the middle of its bottom edge is, so draw on the ground."
      : "A zone counts the objects in it, in each photo. A line counts what crosses it, in a video.",
  );
});
