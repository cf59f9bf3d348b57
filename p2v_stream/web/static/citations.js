// A paper's citations, past and forecast.

import { el, note, number } from "./dom.js";

const MOST_YEARS = 30;

export function citationsByYear({ citations, citations_by_year: byYear, published, present }) {
  if (!citations) return note("No paper in this library cites it yet.");
  const total = el("p", {}, el("strong", {}, number(citations)), " in this library");
  const dated = Object.keys(byYear).map(Number);
  if (!dated.length) return [total, note("The papers that cite it have no dates.")];

  // A mistyped year must not stretch the chart.
  const now = parseInt(present);
  const last = Math.max(now, ...dated.filter((year) => year <= now + 1));
  const born = Math.min(parseInt(published ?? last), ...dated, last);
  const first = Math.max(born, last - MOST_YEARS + 1);
  const years = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  const most = Math.max(1, ...years.map((year) => byYear[year] ?? 0));
  const row = (year) => {
    const bar = el("span");
    bar.style.setProperty("--share", (byYear[year] ?? 0) / most);
    const cell = el("td", {}, bar, number(byYear[year] ?? 0));
    return el("tr", {}, el("th", { scope: "row" }, `${year}`), cell);
  };
  const others = years.reduce((left, year) => left - (byYear[year] ?? 0), citations);
  return [
    total,
    el("table", { class: "years" }, years.map(row)),
    note(
      !present.endsWith("12-31") && `The library reaches ${present}. `,
      others > 0 && `Undated, or in other years: ${number(others)}.`,
    ),
  ];
}

export const roughly = (value) => (value < 10 ? value.toFixed(1) : number(Math.round(value)));

export function forecast({ results: [{ predicted, low, high, after }], note: meaning }) {
  const scale = el("div", { class: "interval", "aria-hidden": "true" }, el("span"), el("b"));
  for (const [name, value] of Object.entries({ low, high, predicted })) {
    scale.style.setProperty(
      `--${name}`,
      `${(100 * value) / (1.15 * Math.max(high, predicted, 1))}%`,
    );
  }
  return [
    el("p", {}, el("strong", {}, roughly(predicted)), ` in the year after\xa0${after}`),
    scale,
    el("p", {}, `Likely range: ${number(low)} to ${number(high)}`),
    note(meaning),
  ];
}
