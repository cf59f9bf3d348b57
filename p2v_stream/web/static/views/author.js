import { ask } from "../api.js";
import { count, el, joined, link, section } from "../dom.js";
import { authorList, columns, paperList } from "../lists.js";

export async function author({ id = "" }) {
  const found = await ask("author", { id, k: 100 });
  const { most_cited: papers, coauthors, similar } = found;
  const together = ({ score }) => `${score} together`;
  const heading = papers.length < found.papers ? `The ${papers.length} most cited` : "Papers";
  const facts = [
    count(found.papers, "paper"),
    count(found.citations, "citation"),
    el("a", { href: link("people", { name: found.name }), class: "action" }, "Who has this name?"),
  ];
  return [
    el("h1", {}, found.name),
    el("p", { class: "facts" }, joined(facts, " · ")),
    columns(section(heading, paperList(papers)), [
      coauthors.length > 0 && section("Co-authors", authorList(coauthors, together)),
      similar.length > 0 && section("Work on similar things", authorList(similar)),
    ]),
  ];
}
