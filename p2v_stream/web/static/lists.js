// Papers and authors, as every view lists them.

import { ask, send } from "./api.js";
import { tickBox } from "./collection.js";
import { count, el, joined, later, link, note, queryText } from "./dom.js";
import { drawn, withFormulas } from "./formulas.js";

export const titleOf = ({ id, title, markedTitle, retracted }) => [
  retracted && el("strong", { class: "retracted" }, "Retracted "),
  title ? (markedTitle?.map(drawn) ?? withFormulas(title)) : id,
];
export const paperLink = (paper) =>
  el("a", { href: link("paper", { id: paper.id }) }, titleOf(paper));
export const authorLink = ({ id, paper, name }) =>
  el("a", { href: link("author", { id, paper }) }, name);

export const sourceLinks = ({ links }) =>
  links.map(({ name, url }) =>
    el("a", { href: url, class: "action", target: "_blank" }, `${name}\xa0↗`),
  );

export const abstractOf = ({ abstract }) =>
  abstract ? el("p", { class: "abstract" }, withFormulas(abstract)) : note("It has no abstract.");

export const facts = (...parts) => el("p", { class: "facts" }, joined(parts, "\xa0· "));

export function byline(paper, most = Infinity) {
  const names = paper.authors.slice(0, most).map(authorLink);
  const others = paper.n_authors - names.length;
  return names.length > 0 && [joined(names, ", "), others > 0 && ` and ${count(others, "other")}`];
}

export function paperList(papers, extra = () => null) {
  const item = (paper) =>
    el("li", {}, tickBox(paper), paper.in_library ? held(paper) : lacking(paper), extra(paper));
  return el("ol", { class: "papers" }, papers.map(item));
}

// With the query's words marked, and a piece of each abstract. The list is of use without them too.
export async function resultList(papers, q) {
  const marked = await send("snippets", { q }, { ids: papers.map(({ id }) => id) })
    .then((response) => response.json())
    .catch(() => []);
  return paperList(papers.map((paper, at) => ({ ...paper, ...marked[at] })), reasons);
}

function held(paper) {
  const cited = el("span", { title: "In this library" }, count(paper.citations, "citation"));
  const year = paper.published?.slice(0, 4);
  return [
    el("h3", {}, paperLink(paper)),
    facts(byline(paper)),
    facts(year, paper.venue, cited, ...sourceLinks(paper), abstractButton(paper)),
    paper.snippet?.length > 0 && el("p", { class: "snippet" }, paper.snippet.map(drawn)),
  ];
}

// Its title is the reference as it was written, which a search elsewhere can find.
function lacking(work) {
  const url = `https://scholar.google.com/scholar?${queryText({ q: work.title })}`;
  const links = work.links.length || !work.title ? work.links : [{ name: "Google Scholar", url }];
  return [
    el("h3", { class: "lacking" }, titleOf(work)),
    facts("Not in this library", ...sourceLinks({ links })),
  ];
}

function abstractButton({ id }) {
  let abstract;
  const onclick = () => {
    abstract ??= later(ask("paper", { id }).then(abstractOf));
    if (abstract.isConnected) abstract.remove();
    else button.closest("li").append(abstract);
    button.ariaExpanded = abstract.isConnected;
  };
  const button = el("button", { class: "plain", "aria-expanded": "false", onclick }, "Abstract");
  return button;
}

export const reasons = ({ why }) =>
  why.length > 0 && el("p", { class: "why" }, `It ${why.join("; ")}.`);

export function authorList(authors, describe = (author) => count(author.papers, "paper")) {
  const item = (author) => el("li", {}, authorLink(author), el("span", {}, describe(author)));
  return el("ul", { class: "tally" }, authors.map(item));
}

export function tags(contents) {
  const items = contents.map((content) => el("li", {}, content));
  return items.length > 0 && el("ul", { class: "tags" }, items);
}
