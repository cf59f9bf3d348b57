import { ask } from "../api.js";
import { action, count, el, fill, joined, link } from "../dom.js";
import { AUTHORS, PAPERS } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { authorLink, authorList, resultList } from "../lists.js";
import { papers } from "./papers.js";

const AUTHORS_NAMED = 4;
const NO_AUTHORS = "The library’s papers name no authors. Train it on a file that has them.";

export function search({ q = "" }, context) {
  if (!q.trim()) return papers({}, context);
  const above = ({ corrected, partial }, addressWith) =>
    (corrected || partial) &&
    el(
      "p",
      { class: "hint" },
      corrected && [
        "Showing results for ",
        el("a", { href: addressWith({ q: corrected }) }, corrected),
        ". ",
      ],
      partial && "No paper holds all of these words. These come nearest.",
    );
  const ifNobody = (why) => (context.stats.authors ? why : NO_AUTHORS);
  const lists = listing(
    context,
    {
      ...PAPERS,
      name: "papers",
      label: "Papers",
      ask: (query) => ask("search", { q, ...query }),
      draw: (found, { corrected }) => resultList(found, corrected ?? q),
      waiting: "Searching…",
      ifNone: "No paper holds these words. Try fewer, or leave out any quotes.",
      above,
    },
    {
      ...AUTHORS,
      name: "experts",
      label: "Experts",
      ask: (query) => ask("experts", { q, ...query }),
      draw: (experts, { corrected, filters }) =>
        authorList(experts, (expert) => onTopic(expert, corrected ?? q, filters)),
      ifNone: ifNobody("No paper that names its authors is on this. Try other words."),
      above,
    },
    {
      ...AUTHORS,
      name: "authors",
      label: "Authors",
      ask: (query) => ask("authors", { name: q, ...query }),
      ifNone: ifNobody("No author has this name."),
      above,
    },
  );
  return el("div", { class: "narrow" }, el("h1", {}, `Results for “${q}”`), named(q), lists);
}

function onTopic({ id, paper, papers, papers_on_topic: some }, topic, filters) {
  const theirs = link("author", { id, paper, topic, ...filters });
  return [action(theirs, `${count(some, "paper")} on this`), ` of ${papers}`];
}

// The query may be a name.
function named(name) {
  const place = el("p", { class: "named" });
  const one = (author) => [authorLink(author), ` (${count(author.papers, "paper")})`];
  ask("authors", { name, k: AUTHORS_NAMED }).then(
    ({ results }) =>
      results.length > 0 && fill(place, "Authors: ", joined(results.map(one), " · ")),
    () => {}, // the list reports what went wrong
  );
  return place;
}
