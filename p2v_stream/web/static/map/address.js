// What the address says of the map: its place, the open paper, and the chosen topic or collection.

import { link } from "../dom.js";
import { advance } from "../history.js";

export class Address {
  #hash = location.hash;

  constructor(params) {
    const [x, y, zoom] = ["x", "y", "zoom"].map((name) => parseFloat(params.get(name)));
    this.place = [x, y, zoom].every(Number.isFinite) ? { x, y, zoom } : null;
    this.paper = params.get("paper") || null;
    this.topic = params.get("topic");
    this.collection = params.has("collection") ? params.getAll("id") : null; // empty for one's own
    this.panel = history.state?.panel ?? {}; // comes back with Back, but is not shared
  }

  // A move may end after a link was followed, when the address is no longer the map's.
  save() {
    if (location.hash !== this.#hash) return;
    history.replaceState({ ...history.state, panel: this.panel }, "", this.#link());
    this.#hash = location.hash;
  }

  // As a new entry of the history, so that Back undoes it.
  choose({ topic = null, collection = null }) {
    Object.assign(this, { topic, collection, place: null, paper: null, panel: {} });
    advance(this.#link());
    this.#hash = location.hash;
  }

  #link() {
    const { paper, topic, collection: id, place } = this;
    return link("", { paper, topic, collection: id && "", id, ...place });
  }
}
