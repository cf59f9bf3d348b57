// The papers that the reader has ticked.

import { el, number } from "./dom.js";
import { notify } from "./notices.js";
import { stored } from "./storage.js";

export const MOST_COLLECTED = 1000; // as many ids as the server takes at once

const ids = stored("collection", []);

export const collected = ids.get;
export const onCollectionChange = ids.listen;
export const discard = (dropped) => ids.set(collected().filter((id) => !dropped.includes(id)));

// Adds all or none, and says whether it did.
export function collect(added) {
  const all = [...new Set([...collected(), ...added])];
  const fits = all.length <= MOST_COLLECTED;
  if (!fits) notify(`Not added: a collection holds at most ${number(MOST_COLLECTED)} papers.`);
  ids.set(fits ? all : collected()); // either way, so that the boxes show what is true
  return fits;
}

// Follows papers that were merged into others. It takes their new ids by their old ones.
export function rename(renamed) {
  const all = collected().map((id) => renamed.get(id) ?? id);
  if (collected().some((id) => renamed.has(id))) ids.set([...new Set(all)]);
}

// A box for some papers, which stays true to the collection for as long as it is on the page.
class TickBox extends HTMLElement {
  connectedCallback() {
    const box = this.querySelector("input");
    const update = () => {
      const held = this.ids.filter((id) => collected().includes(id)).length;
      box.checked = held === this.ids.length;
      box.indeterminate = held > 0 && !box.checked;
    };
    box.onchange = () => {
      if (!collected().length) notify("Ticked papers are kept under Collection, at the top.");
      (box.checked ? collect : discard)(this.ids);
    };
    this.shown = new AbortController();
    onCollectionChange(update, this.shown.signal);
    update();
  }

  disconnectedCallback() {
    this.shown.abort();
  }
}
customElements.define("tick-box", TickBox);

export function tickBoxFor(ids, name, words) {
  const box = el("input", { type: "checkbox", "aria-label": !words && name });
  return Object.assign(el("tick-box", {}, el("label", { title: name }, box, words)), { ids });
}

export const tickBox = ({ id, title }, words) => tickBoxFor([id], `Collect ${title || id}`, words);
