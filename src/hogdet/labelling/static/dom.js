// Building the page. Text goes in only as text nodes, so no name can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Keyed<unknown> & { colour?: string }} Attributes */

/** @template {Element} T @param {string} id @param {new () => T} type */
export function element(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${type.name} named ${id}.`);
}

/** @param {string} id */
export const $ = (id) => element(id, HTMLElement);

/** @param {Child[]} children */
const present = (children) => children.flatMap((child) => (child ? [child] : []));

/**
 * `on…` attributes are listeners, and `colour` sets the variable that the styles use.
 * @template {HTMLElement | SVGElement} T @param {T} node @param {Attributes} attributes @param {Child[]} children
 */
function fill(node, { colour, ...attributes }, children) {
  if (colour) node.style.setProperty("--colour", colour);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) Object.assign(node, { [name]: value });
    else node.setAttribute(name, `${value}`);
  }
  node.append(...present(children));
  return node;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {WeakMap<Element, string>} */
const builtFrom = new WeakMap();

/**
 * Replaces the children only if `inputs` changed, so that focus and clicks survive a redraw.
 * @param {Element} node @param {unknown} inputs @param {() => Child[]} children
 */
export function rebuild(node, inputs, children) {
  const key = JSON.stringify(inputs);
  if (builtFrom.get(node) === key) return;
  builtFrom.set(node, key);
  node.replaceChildren(...present(children()));
}

/** @param {string | Element} node @param {string} text */
export const setText = (node, text) => rebuild(typeof node === "string" ? $(node) : node, text, () => [text]);

/** @param {string} id @param {unknown} condition */
export const showIf = (id, condition) => $(id).toggleAttribute("hidden", !condition);

/** @param {string} id @param {unknown} condition */
export const enableIf = (id, condition) => $(id).toggleAttribute("disabled", !condition);

/**
 * Keeps a row for each key. A row is made once, so a field in it keeps its text and the focus.
 * @template K @param {HTMLElement} list @param {(key: K) => { node: HTMLElement, draw(place: number): void }} make
 */
export function keyedRows(list, make) {
  /** @type {Map<K, ReturnType<typeof make>>} */
  const rows = new Map();
  return (/** @type {K[]} */ keys) => {
    for (const [key, row] of rows) {
      if (keys.includes(key)) continue;
      rows.delete(key);
      row.node.remove();
    }
    keys.forEach((key, place) => {
      const row = rows.get(key) ?? make(key);
      rows.set(key, row);
      if (list.children[place] !== row.node) list.insertBefore(row.node, list.children[place] ?? null);
      row.draw(place);
    });
  };
}

/**
 * Enter, or leaving the field, uses what was typed. The field has the keyboard until Escape or a click.
 * @param {HTMLInputElement} input @param {() => string} saved @param {(text: string) => unknown} use
 */
export function textField(input, saved, use) {
  const commit = () => {
    const text = input.value.trim();
    if (text && text !== saved()) use(text);
    else input.value = saved();
  };
  input.addEventListener("blur", () => document.hasFocus() && commit());
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === "Enter") commit();
    if (key !== "Escape") return;
    input.value = saved();
    input.blur();
  });
  return input;
}

export function dropFocus() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => showIf("toast", false), 1500 + 40 * text.length);
}

// The first ones are rare in photographs.
const COLOURS = "#35e0ff #ff6ef0 #ffe14a #3ddc97 #ff8a4c #b79cff #c6f24e #ff6b6b #f4f4f4 #7c93ff #dcb48c #ffb3c7";

/** @param {number} index */
export const colourOf = (index) => COLOURS.split(" ")[index] ?? `hsl(${index * 137.5} 85% 70%)`;
