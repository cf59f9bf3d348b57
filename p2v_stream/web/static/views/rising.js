import { ask } from "../api.js";
import { el, later, note, number } from "../dom.js";
import { paperList } from "../lists.js";
import { roughly } from "./paper.js";

export function rising() {
  const trend = ({ last_year: before, predicted, low, high }) =>
    el(
      "p",
      { class: "trend" },
      `${number(before)} in the last 12 months → `,
      el("b", {}, `${roughly(predicted)} in the next`),
      ` (likely ${number(low)} to ${number(high)})`,
    );
  const list = ask("rising", { k: 30 }).then(({ results }) =>
    paperList(results, "No recent paper is forecast to be cited more than it was.", trend),
  );
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, "Rising papers"),
    note("Papers of the last three years whose citations are forecast to grow the most."),
    later(list, "Learning how papers here get cited…"),
  );
}
