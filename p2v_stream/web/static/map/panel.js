// The parts of the panel beside the map. They change in place, and so keep the focus.

import { tickBox } from "../collection.js";
import { count, el, fill, note, section } from "../dom.js";
import { paperLink } from "../lists.js";
import { colourOf } from "./dots.js";
import { held } from "./points.js";

export class PaperSection {
  #rows = new Map();

  // With `onMore`, it has a button for the papers that are left out.
  constructor(className, onMore) {
    const onclick = () => {
      const shown = this.#rows.size;
      onMore();
      this.list.children[shown].querySelector("a").focus();
    };
    this.heading = el("h2");
    this.remark = note();
    this.list = el("ol", { class: "titles" });
    this.more = onMore && el("button", { class: "more", onclick }, "Show more");
    const parts = [this.heading, this.remark, this.list, this.more];
    this.element = el("section", { class: className, hidden: "" }, parts);
  }

  show(title, papers, most, remark = "") {
    const before = this.#rows;
    this.#rows = new Map();
    for (const paper of papers.slice(0, most)) {
      const key = JSON.stringify([paper.id, paper.title]);
      const row = before.get(key) ?? rowOf(paper);
      row.querySelector(".facts").textContent = count(paper.citations, "citation");
      this.#rows.set(key, row);
    }
    arrange(this.list, [...this.#rows.values()]);
    fill(this.heading, title);
    fill(this.remark, remark);
    if (this.more) this.more.hidden = papers.length <= most;
    this.element.hidden = !papers.length && !remark;
  }
}

function rowOf(paper) {
  const text = el("div", {}, paperLink(paper), " ", el("span", { class: "facts" }));
  return el("li", { "data-paper": paper.id }, tickBox(paper), text);
}

// Makes these the children, and leaves alone those that are in their places.
function arrange(parent, children) {
  const [kept, focused] = [new Set(children), document.activeElement];
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
  if (parent.contains(focused)) focused.focus({ preventScroll: true });
}

// A button for each broad topic, for the reader's collection and for the whole map.
export class Choices {
  constructor(onChoose) {
    const button = (choice, ...label) =>
      el("button", { onclick: () => onChoose(choice), "aria-pressed": "false" }, label);
    const topics = held.topics.filter((topic) => topic.is_broad);
    this.topics = new Map(
      topics.map(({ name, colour }) => {
        const dot = el("i");
        dot.style.background = colourOf(colour);
        return [name, button({ topic: name }, dot, name)];
      }),
    );
    this.collection = button({ collection: [] }, el("i", { class: "collected" }), "My collection");
    const all = el("button", { onclick: () => onChoose({}) }, "Whole map");
    const buttons = [...this.topics.values(), this.collection, all];
    this.element = section("Topics", el("div", { class: "topics" }, buttons));
  }

  show({ topic, collection }, hasCollection) {
    for (const [name, button] of this.topics) button.ariaPressed = name === topic;
    this.collection.ariaPressed = collection?.length === 0;
    this.collection.hidden = !hasCollection;
  }
}
