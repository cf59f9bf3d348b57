// The popup of the selected paper. It changes in place, and so keeps the focus.

import { ask } from "../api.js";
import { tickBox } from "../collection.js";
import { count, el, fill, joined } from "../dom.js";
import { byline, paperLink } from "../lists.js";
import { place } from "./points.js";

const WIDTH = 240;
const ROOM = [10, 50]; // above it, for the authors, who come a moment later

export class PaperPopup {
  #point = null;
  #shown = new Map(); // what each part was last made from

  constructor(map, onClose) {
    const facts = () => el("p", { class: "facts" });
    this.parts = { title: el("h3"), authors: facts(), citations: facts(), tick: el("p") };
    const size = { minWidth: WIDTH, maxWidth: WIDTH, autoPanPaddingTopLeft: ROOM };
    this.map = map;
    this.popup = L.popup({ ...size, closeOnClick: false, closeOnEscapeKey: false })
      .setContent(el("div", {}, Object.values(this.parts)))
      .on("remove", () => this.#point && onClose());
  }

  show(point, { pan }) {
    const isOther = point?.id !== this.#point?.id;
    this.#point = point;
    if (!point) return this.popup.close();
    const { id, title, citations } = point;
    this.#set("title", [id, title], () => paperLink(point));
    this.#set("citations", citations, () => count(citations, "citation"));
    this.#set("tick", id, () => tickBox(point, "In my collection"));
    if (isOther) this.#set("authors", null, () => null);
    this.popup.options.autoPan = pan;
    this.popup.setLatLng(place(point)).openOn(this.map);
    this.#showAuthors(id).catch(() => {}); // the map's next request reports any trouble
  }

  focus() {
    this.parts.title.querySelector("a").focus({ preventScroll: true });
  }

  async #showAuthors(id) {
    const paper = await ask("paper", { id });
    if (id !== this.#point?.id) return;
    const [names, year] = [paper.authors.map(({ name }) => name), paper.published?.slice(0, 4)];
    this.#set("authors", [names, year], () => joined([byline(paper, 2), year], " · "));
  }

  #set(part, source, make) {
    if (this.#shown.get(part) === JSON.stringify(source)) return;
    this.#shown.set(part, JSON.stringify(source));
    fill(this.parts[part], make());
  }
}
