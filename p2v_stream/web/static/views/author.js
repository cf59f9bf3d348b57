import { ask, send } from "../api.js";
import { action, columns, count, el, link, note, section, signpost } from "../dom.js";
import { MOST_CITED, PAPERS } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { authorList, facts, resultList } from "../lists.js";

export async function author({ id, paper, topic }, context) {
  if (!id?.trim()) return signpost("Which author?", "This address names no author.");
  const person = { id, paper: paper || null };
  const found = await ask("author", { ...person, k: 1 });
  const { name, coauthors, similar, namesakes } = found;
  const spellings = found.spellings.filter((spelling) => spelling !== name);
  const together = ({ score }) => `${score} together`;
  const all = {
    ...MOST_CITED,
    name: "all",
    label: "All papers",
    ask: (query) => ask("author/papers", { ...person, ...query }),
    ifNone: "The library has no paper by this author any more.",
  };
  const onTopic = {
    ...PAPERS,
    name: "topic",
    label: `On “${topic}”`,
    ask: async (query) => (await send("on-topic", { ...person, q: topic, ...query })).json(),
    draw: (results) => resultList(results, topic),
    ifNone: "This author has no paper on these words.",
  };
  const papers = listing(context, ...(topic?.trim() ? [onTopic, all] : [all]));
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
