// The papers that the reader has ticked.

import { el } from "./dom.js";
import { stored } from "./storage.js";

const ids = stored("collection", []);

export const collected = ids.get;
export const onCollectionChange = ids.listen;
export const collect = (added) => ids.set([...new Set([...collected(), ...added])]);
export const discard = (dropped) => ids.set(collected().filter((id) => !dropped.includes(id)));
export const toggle = (id) => (collected().includes(id) ? discard : collect)([id]);

// A box that stays true to the collection for as long as it is on the page.
class TickBox extends HTMLElement {
  connectedCallback() {
    const box = this.querySelector("input");
    const update = () => (box.checked = collected().includes(box.value));
    this.shown = new AbortController();
    onCollectionChange(update, this.shown.signal);
    update();
  }

  disconnectedCallback() {
    this.shown.abort();
  }
}
customElements.define("tick-box", TickBox);

export function tickBox({ id, title }, words) {
  const box = el("input", {
    type: "checkbox",
    value: id,
    "aria-label": !words && `Collect ${title || id}`,
    onchange: () => toggle(id),
  });
  return el("tick-box", {}, el("label", { title: "Keep in your collection" }, box, words));
}
