// The papers that the reader has ticked, and those dismissed. Each library has its own.

import { ask } from "./api.js";
import { el, number } from "./dom.js";
import { notify } from "./notices.js";
import { forget, read, stored, storedNames } from "./storage.js";

export const MOST_COLLECTED = 1000; // as many ids as the server takes at once

const MOST_DISMISSED = 10000; // likewise
const UNCLAIMED = "collection"; // from before each library had its own

const [ids, unlike] = [stored(null, []), stored(null, [])];
let [library, opening] = [null, null];

// Comes before any view is drawn, as another library may have taken the server's address.
export function openCollection(identity) {
  if (identity !== library) [library, opening] = [identity, open(identity)];
  return opening;
}

async function open(identity) {
  ids.switchTo(`collection:${identity}`);
  unlike.switchTo(`dismissed:${identity}`);
  const check = (ids) => ask("collection/papers", { k: 1 }, { ids }).catch(() => null);
  const unclaimed = read(UNCLAIMED);
  if (unclaimed && (await check(unclaimed))?.gone.length < unclaimed.length / 2) {
    if (collect(unclaimed)) forget(UNCLAIMED);
  }
  if (collected().length) rename((await check(collected()))?.renamed ?? {});
}

// Those that this browser has made here in other libraries, as in one that was trained anew.
export const otherCollections = () =>
  storedNames()
    .filter((name) => name.split(":")[0] === UNCLAIMED && name !== `collection:${library}`)
    .map(read)
    .filter((ids) => ids.length);

export const dismissed = unlike.get;
export const dismiss = (more) =>
  unlike.set([...new Set([...dismissed(), ...more])].slice(-MOST_DISMISSED));
export const onDismissal = unlike.listen;
export const undismiss = (back) => unlike.set(dismissed().filter((id) => !back.includes(id)));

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

// Follows papers that were merged, and missing works that have come. It takes new ids by old ones.
export function rename(newIds) {
  const renamed = new Map(Object.entries(newIds));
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
