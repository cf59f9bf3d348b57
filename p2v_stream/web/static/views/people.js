import { ask } from "../api.js";
import { action, count, el, link, note, signpost } from "../dom.js";
import { listing } from "../listing/listing.js";
import { authorLink, facts, paperList } from "../lists.js";

export function people({ name }, context) {
  if (!name?.trim()) return signpost("Which name?", "This address holds no name.");
  let everyone;
  const list = listing(context, {
    async ask({ offset, k }) {
      everyone ??= (await ask("disambiguate", { name })).people;
      return { results: everyone.slice(offset, offset + k), total: everyone.length };
    },
    draw: (found) => found.map(person),
    counted: (total) => count(total, "person", "people"),
    ifNone: "No author has this name.",
  });
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, `People named ${name}`),
    note("An estimate from spellings, co-authors, topics and venues, with each one's top papers."),
    list,
  );
}

function person({ author, papers, years, coauthors, venues, most_cited: top }) {
  const page = link("author", { id: author.id, paper: author.paper });
  return el(
    "section",
    { class: "person" },
    el("h2", {}, authorLink(author)),
    facts(
      count(papers.length, "paper"),
      [...new Set(years)].join("–"),
      coauthors.length > 0 && `with ${coauthors.join(", ")}`,
      venues.length > 0 && `in ${venues.join(", ")}`,
    ),
    paperList(top),
    papers.length > top.length && action(page, `All ${count(papers.length, "paper")}`),
  );
}
