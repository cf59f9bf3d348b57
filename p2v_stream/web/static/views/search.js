import { ask } from "../api.js";
import { count, el, empty, fill, joined, later, section } from "../dom.js";
import { authorLink, authorList, columns, paperList } from "../lists.js";

const NOTHING = "No title or abstract holds these words.";

export function search({ q = "" }) {
  const papers = ask("search", { q, k: 30 }).then(
    ({ results }) => paperList(results, NOTHING),
    (error) => (error.code === "no_known_words" ? empty(NOTHING) : Promise.reject(error)),
  );
  const inLine = (author) => [authorLink(author), ` (${count(author.papers, "paper")})`];
  const named = ifAny(ask("authors", { name: q }), (authors) =>
    section("Authors", el("p", {}, joined(authors.map(inLine), " · "))),
  );
  const experts = ifAny(ask("experts", { q }), (authors) =>
    section("Experts on this", authorList(authors)),
  );
  return [
    el("h1", {}, `Results for “${q}”`),
    named,
    columns(section("Papers", later(papers, "Searching…")), experts),
  ];
}

function ifAny(answer, show) {
  const place = el("div");
  answer.then(
    ({ results }) => fill(place, results.length > 0 && show(results)),
    () => {}, // the list of papers reports what went wrong
  );
  return place;
}
