import { ask } from "../api.js";
import { roughly } from "../citations.js";
import { count, el, note, number } from "../dom.js";
import { PAPERS } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { paperList } from "../lists.js";

export function rising(_, context) {
  const trend = ({ last_year: before, predicted, low, high }) =>
    el(
      "p",
      { class: "trend" },
      `${count(before, "citation")} in the last 12 months → `,
      el("b", {}, `${roughly(predicted)} in the next`),
      ` (likely ${number(low)} to ${number(high)})`,
    );
  const list = listing(context, {
    ...PAPERS,
    ask: (query) => ask("rising", query),
    draw: (papers) => paperList(papers, trend),
    sorts: { ...PAPERS.sorts, relevance: "Rising most" },
    above: (answer) => note(answer.note),
    waiting: "Learning how papers here get cited…",
    ifNone: "No recent paper is forecast to be cited more than it was.",
  });
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, "Rising papers"),
    note("Papers of the last three years whose citations are forecast to grow the most."),
    list,
  );
}
