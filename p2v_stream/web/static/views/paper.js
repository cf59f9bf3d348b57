import { ask } from "../api.js";
import { count, el, joined, later, link, note, number, section } from "../dom.js";
import { byline, paperList, tags } from "../lists.js";

const MOST_YEARS = 30;
const MOST_AUTHORS = 30;

export async function paper({ id = "" }) {
  const found = await ask("paper", { id });
  const related = ask("similar", { id, k: 15 }).then(({ results }) =>
    paperList(results, "The library has no other paper to relate it to.", ({ why }) => tags(why)),
  );
  const forecast = ask("influence", { id }).then(({ results }) => outlook(results[0]));
  const facts = [
    found.published,
    found.venue,
    found.title && found.id,
    count(found.references.length, "reference"),
    el("a", { href: link("", { paper: found.id }), class: "action" }, "Show on the map"),
  ];
  return [
    el("h1", {}, found.title || found.id),
    el("p", { class: "byline" }, byline(found, MOST_AUTHORS)),
    el("p", { class: "facts" }, joined(facts, " · ")),
    tags(found.keywords),
    el(
      "div",
      { class: "columns paper" },
      found.abstract ? el("p", { class: "abstract" }, found.abstract) : note("It has no abstract."),
      el(
        "aside",
        {},
        section("Citations by year", history(found)),
        section("Forecast of citations", later(forecast, "Learning how papers here get cited…")),
      ),
      section("Related papers", later(related)),
    ),
  ];
}

function history({ citations, citations_by_year: byYear, published, present }) {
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

function outlook({ predicted, low, high, after }) {
  const scale = el("div", { class: "interval", "aria-hidden": "true" }, el("span"), el("b"));
  for (const [name, value] of Object.entries({ low, high, predicted })) {
    scale.style.setProperty(
      `--${name}`,
      `${(100 * value) / (1.15 * Math.max(high, predicted, 1))}%`,
    );
  }
  return [
    el("p", {}, el("strong", {}, roughly(predicted)), " in the next 12 months"),
    scale,
    note(`Likely range: ${number(low)} to ${number(high)}. From ${after}.`),
  ];
}
