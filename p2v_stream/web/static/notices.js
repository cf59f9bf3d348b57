// One line at the foot of the window, on what an action did.

import { el, fill } from "./dom.js";

const SHOWN_MS = 8000;

const place = el("div", { class: "notice", role: "status" });
let timer;

document.body.append(place);

export function notify(text, undo) {
  const onclick = () => (fill(place), undo());
  fill(place, text, undo && el("button", { onclick }, "Undo"));
  clearTimeout(timer);
  timer = setTimeout(() => fill(place), undo ? 3 * SHOWN_MS : SHOWN_MS);
}
