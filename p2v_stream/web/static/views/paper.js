import { ask } from "../api.js";
import { citationsByYear, forecast } from "../citations.js";
import { tickBox } from "../collection.js";
import { action, count, el, joined, later, link, number } from "../dom.js";
import { popover, section, signpost } from "../dom.js";
import { withFormulas } from "../formulas.js";
import { downloadButtons } from "../listing/downloads.js";
import { CLOSEST, MOST_CITED } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { abstractOf, byline, facts, paperList, sourceLinks, tags, titleOf } from "../lists.js";

const MOST_AUTHORS = 30;

export async function paper({ id }, context) {
  if (!id?.trim()) return signpost("Which paper?", "This address names no paper.");
  const found = await ask("paper", { id });
  const outlook = ask("influence", { id }).then(forecast);
  const keywords = found.keywords.map((word) => action(link("search", { q: `"${word}"` }), word));
  return [
    el("h1", {}, titleOf(found)),
    el("p", { class: "byline" }, byline(found, MOST_AUTHORS)),
    facts(found.published, found.venue && having("venue", found.venue), found.title && found.id),
    el(
      "div",
      { class: "row actions" },
      tickBox(found, "In my collection"),
      sourceLinks(found),
      popover(
        "Cite",
        downloadButtons("Download this paper's record", () => [found.id]),
      ),
      action(link("", { paper: found.id }), "Show on the map"),
    ),
    el(
      "div",
      { class: "columns paper" },
      el("div", {}, abstractOf(found), tags(keywords)),
      lists(found, context),
      el(
        "aside",
        {},
        section("Citations by year", citationsByYear(found)),
        section("Forecast of citations", later(outlook, "Learning how papers here get cited…")),
        details(found),
      ),
    ),
  ];
}

function lists({ id, citations, n_references: references }, context) {
  const quoted = ({ sentences }) =>
    sentences.map((text) => el("blockquote", {}, withFormulas(text)));
  const linked = { ...MOST_CITED, draw: (papers) => paperList(papers, quoted) };
  return listing(
    context,
    {
      ...CLOSEST,
      name: "related",
      label: "Related",
      ask: (query) => ask("similar", { id, ...query }),
      ifNone: "The library has no other paper to relate it to.",
    },
    {
      ...linked,
      name: "references",
      label: `References (${number(references)})`,
      ask: (query) => ask("references", { id, ...query }),
      counted: (total) => count(total, "reference"),
      ifNone: "The library knows none of its references.",
    },
    {
      ...linked,
      name: "citers",
      label: `Cited by (${number(citations)})`,
      ask: (query) => ask("citers", { id, ...query }),
      ifNone: "No paper in this library cites it yet.",
    },
  );
}

function details({ aliases, metadata }) {
  const row = (name, values) => [el("dt", {}, name), el("dd", {}, joined(values, ", "))];
  const rows = Object.entries(metadata).map(([field, values]) =>
    row(
      field,
      [values].flat().map((value) => having(field, value)),
    ),
  );
  if (aliases.length) rows.push(row("Other ids", aliases));
  return rows.length > 0 && section("Details", el("dl", {}, rows));
}

const having = (field, value) =>
  el("a", { href: link("papers", { where: `${field}=${value}` }) }, `${value}`);
