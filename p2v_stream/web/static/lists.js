// Papers and authors, as every view lists them.

import { count, el, empty, joined, link } from "./dom.js";

export const paperLink = ({ id, title }) => el("a", { href: link("paper", { id }) }, title || id);
export const authorLink = ({ id, name }) => el("a", { href: link("author", { id }) }, name);

export function byline(paper, most = Infinity) {
  const names = paper.authors.slice(0, most).map(authorLink);
  const others = paper.n_authors - names.length;
  return names.length > 0 && [joined(names, ", "), others > 0 && ` and ${count(others, "other")}`];
}

export function paperList(papers, ifNone, extra = () => null) {
  if (!papers.length) return empty(ifNone);
  const item = (paper) => {
    const facts = [paper.published?.slice(0, 4), paper.venue, count(paper.citations, "citation")];
    return el(
      "li",
      {},
      el("h3", {}, paperLink(paper)),
      el("p", { class: "facts" }, joined([byline(paper, 4), ...facts], " · ")),
      extra(paper),
    );
  };
  return el("ol", { class: "papers" }, papers.map(item));
}

export function authorList(authors, describe = (author) => count(author.papers, "paper")) {
  const item = (author) => el("li", {}, authorLink(author), el("span", {}, describe(author)));
  return el("ul", { class: "tally" }, authors.map(item));
}

export function tags(texts) {
  const items = texts.map((text) => el("li", {}, text));
  return items.length > 0 && el("ul", { class: "tags" }, items);
}

export const columns = (wide, narrow) =>
  el("div", { class: "columns" }, el("div", {}, wide), el("aside", {}, narrow));
