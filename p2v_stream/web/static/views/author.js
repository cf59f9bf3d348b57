import { ask } from "../api.js";
import { action, columns, count, el, link, note, section, signpost } from "../dom.js";
import { MOST_CITED } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { authorList, facts } from "../lists.js";

export async function author({ id, paper }, context) {
  if (!id?.trim()) return signpost("Which author?", "This address names no author.");
  const person = { id, paper: paper || null };
  const found = await ask("author", { ...person, k: 1 });
  const { name, coauthors, similar, namesakes } = found;
  const spellings = found.spellings.filter((spelling) => spelling !== name);
  const together = ({ score }) => `${score} together`;
  const papers = listing(context, {
    ...MOST_CITED,
    ask: (query) => ask("author/papers", { ...person, ...query }),
    ifNone: "The library has no paper by this author any more.",
  });
  return [
    el("h1", {}, name),
    facts(
      count(found.papers, "paper"),
      count(found.citations, "citation"),
      [...new Set(found.years)].join("–"),
      spellings.length > 0 && `also written ${spellings.join("; ")}`,
    ),
    note(
      namesakes > 0 &&
        `The name may stand for ${count(namesakes, "other person", "other people")}. `,
      action(link("people", { name }), "Who has this name?"),
    ),
    columns(papers, [
      coauthors.length > 0 && section("Co-authors", authorList(coauthors, together)),
      similar.length > 0 && section("Work on similar things", authorList(similar)),
    ]),
  ];
}
