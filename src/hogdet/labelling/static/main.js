// Starts the page. Each view registers itself as it is imported.

import "./banner.js";
import "./box-bar.js";
import { BUTTONS } from "./commands.js";
import { $ } from "./dom.js";
import "./keyboard.js";
import { openFromAddress } from "./navigation.js";
import { flush, unsent } from "./outbox.js";
import "./shape-panel.js";
import { state } from "./state.js";
import "./status.js";
import "./strip.js";
import { keepRefreshing, refresh } from "./sync.js";

for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
addEventListener("beforeunload", (event) => unsent() && event.preventDefault());

await refresh();
while (!state.learner) {
  await new Promise((resume) => setTimeout(resume, 100));
  await refresh();
}
await flush();
await keepRefreshing();
openFromAddress();
