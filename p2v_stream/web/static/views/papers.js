import { ask } from "../api.js";
import { count, el, note } from "../dom.js";
import { LACKING, MOST_CITED } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { paperList } from "../lists.js";

export function papers(_, context) {
  const citers = ({ score }) => note(`Cited by ${count(score, "paper")} of the library`);
  const lists = listing(
    context,
    {
      ...MOST_CITED,
      name: "papers",
      label: "Papers",
      ask: (query) => ask("papers", query),
      ifNone: "The library is empty.",
    },
    {
      ...LACKING,
      name: "missing",
      label: "Missing works",
      ask: (query) => ask("missing", query),
      above: () => note("The works that the library's papers cite most and it lacks."),
      draw: (works) => paperList(works, citers),
      ifNone: "The library holds every work that its papers cite.",
    },
  );
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, "The library"),
    note("Search by a title, some words, a “quoted phrase”, an author or an id, or browse here."),
    lists,
  );
}
