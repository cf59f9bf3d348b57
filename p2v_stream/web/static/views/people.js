import { ask } from "../api.js";
import { count, el, joined, later, note } from "../dom.js";
import { paperList } from "../lists.js";

const MOST_PEOPLE = 50;

export function people({ name = "" }) {
  const list = ask("disambiguate", { name }).then(({ people }) => [
    people.slice(0, MOST_PEOPLE).map(person),
    people.length > MOST_PEOPLE && note(`And ${people.length - MOST_PEOPLE} with fewer papers.`),
  ]);
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, `People named ${name}`),
    note("An estimate from spellings, co-authors, topics and venues, with each one's top papers."),
    later(list),
  );
}

function person({ name, papers, years, coauthors, venues, most_cited: top }) {
  const facts = [
    count(papers.length, "paper"),
    [...new Set(years)].join("–"),
    coauthors.length > 0 && `with ${coauthors.join(", ")}`,
    venues.length > 0 && `in ${venues.join(", ")}`,
  ];
  const about = el("p", { class: "facts" }, joined(facts, " · "));
  return el("section", { class: "person" }, el("h2", {}, name), about, paperList(top));
}
