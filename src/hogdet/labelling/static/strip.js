// The thumbnails. Only those in view exist, so any number of pictures costs the same.

import { $, dropFocus, element, html, keyedRows, rebuild, setText } from "./dom.js";
import { filter, goTo, listed } from "./navigation.js";
import { fetchFile, statusOf } from "./server.js";
import { objectCount, onUpdate, standingOf, state, update } from "./state.js";

const ROW_HEIGHT = 104;
const MOST_LOADING = 2; // A browser has few connections, and saving must never wait for one.
const MOST_KEPT = 1000;

const strip = $("strip");
/** The address is empty if the picture cannot be read. @type {Map<string, { revision: number, url: string }>} */
const thumbnails = new Map();
const loading = new Set();
let scrolledTo = "";
/** Those in view, and the place of the first in the list. */
let shown = { first: 0, pictures: /** @type {Picture[]} */ ([]) };

/** @param {Picture} picture */
async function load({ name, revision }) {
  loading.add(name);
  const url = await fetchFile("picture", { name, small: true }).then(
    (file) => file.url,
    (error) => (statusOf(error) ? "" : update({ offline: error.message })),
  );
  if (url !== undefined) {
    forget(name);
    thumbnails.set(name, { revision, url });
  }
  if (thumbnails.size > MOST_KEPT) forget([...thumbnails.keys()][0]);
  loading.delete(name);
  update();
}

/** @param {string} name */
function forget(name) {
  URL.revokeObjectURL(thumbnails.get(name)?.url ?? "");
  thumbnails.delete(name);
}

/** The arrow keys go through the pictures, so Tab passes over them. @param {string} name */
function row(name) {
  const [image, badge] = [html("img", { alt: "" }), html("b")];
  const caption = html("span", {}, name.split("/").at(-1));
  const node = html(
    "button",
    { class: "thumbnail", title: name, tabindex: -1, onclick: () => goTo(name) },
    image,
    caption,
    badge,
  );

  /** @param {number} place */
  function draw(place) {
    const [picture, thumbnail] = [shown.pictures[place], thumbnails.get(name)];
    // The open picture changes with every box, so it is fetched again only once it is left.
    const isOld = !thumbnail || (thumbnail.revision !== picture.revision && name !== state.name);
    if (isOld && !state.offline && !loading.has(name) && loading.size < MOST_LOADING) load(picture);
    if (thumbnail?.url && image.src !== thumbnail.url) image.src = thumbnail.url;
    const standing = standingOf(picture);
    const count = objectCount(picture);
    node.style.top = `${(shown.first + place) * ROW_HEIGHT}px`;
    node.ariaCurrent = `${name === state.name}`;
    node.dataset.standing = standing;
    const text = {
      finished: `✓ ${count}`,
      started: `${count} …`,
      loaded: `${count}`,
      damaged: "Cannot be read",
      new: "",
    };
    rebuild(badge, text[standing], () => [text[standing]]);
  }
  return { node, draw };
}

const drawRows = keyedRows($("thumbnails"), row);

onUpdate(() => {
  const list = listed();
  $("thumbnails").style.height = `${list.length * ROW_HEIGHT + 8}px`;
  if (scrolledTo !== state.name) {
    scrolledTo = state.name;
    const top = list.findIndex((picture) => picture.name === state.name) * ROW_HEIGHT;
    const inView = top >= strip.scrollTop && top + ROW_HEIGHT <= strip.scrollTop + strip.clientHeight;
    if (!inView) strip.scrollTop = top - (strip.clientHeight - ROW_HEIGHT) / 2;
  }
  const first = Math.max(Math.floor(strip.scrollTop / ROW_HEIGHT), 0);
  shown = { first, pictures: list.slice(first, first + Math.ceil(strip.clientHeight / ROW_HEIGHT) + 2) };
  drawRows(shown.pictures.map((picture) => picture.name));

  const usable = state.pictures.filter((picture) => !picture.problem);
  const [finished, loaded] = [true, null].map((value) => usable.filter(({ complete }) => complete === value).length);
  setText("finished", `${(finished + loaded).toLocaleString("en")} of ${usable.length.toLocaleString("en")} finished`);
  setText("to-review", loaded ? `${loaded.toLocaleString("en")} not checked here` : "");
  element("finished-bar", HTMLProgressElement).value = (finished + loaded) / (usable.length || 1);
});

strip.onscroll = () => update();
filter.onchange = () => {
  scrolledTo = "";
  dropFocus();
  update();
};
