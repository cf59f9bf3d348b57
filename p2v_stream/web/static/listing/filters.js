// A list's filters: `since`, `until`, and `where`, which holds conditions as FIELD=VALUE.

import { ask } from "../api.js";
import { el, fill } from "../dom.js";

const TYPING_MS = 200;

const isFiltered = ({ since, until, where }) => Boolean(since || until || where.length);

const worded = (condition) => condition.replace(/(!?)=/, (_, not) => (not ? ": not " : ": "));

// Those in force, each as a button that removes it.
export function filterChips(filters, choose) {
  const { since, until, where } = filters;
  const chip = (text, without) => {
    const attributes = {
      "aria-label": `Remove the filter ${text}`,
      onclick: () => choose(without),
    };
    return el("li", {}, el("button", attributes, text, " ✕"));
  };
  const chips = [
    since && chip(`from ${since}`, { since: null }),
    until && chip(`to ${until}`, { until: null }),
    where.map((one) => chip(worded(one), { where: where.filter((w) => w !== one) })),
  ];
  return isFiltered(filters) && el("ul", { class: "chips" }, chips);
}

// For a list that came back empty. It gives null if the list is empty without its filters too.
export async function whyFilteredOut({ since, until, where }, ask) {
  const hasAnyWithout = async (filters) => (await ask({ ...filters, k: 1 })).total > 0;
  const anyDate = { since: null, until: null };
  if ((since || until) && (await hasAnyWithout(anyDate)))
    return "Nothing here is from those dates. Widen or remove them. They also leave out any paper that has no date.";
  if (where.length > 0 && (await hasAnyWithout({ ...anyDate, where: [] })))
    return "Nothing passes these filters. Remove one, or check that its value is written in full.";
  return null;
}

// The form suggests the values that the results on show have.
export function filterForm({ since, until, where }, choose, stats, results) {
  const [first, last] = [year("From year", since), year("To year", until)];
  const venue = suggesting(
    "Venue",
    results.map(({ venue }) => venue),
  );
  const author = authorField(results);
  const own = stats.fields.length > 0 && ownField(stats.fields, results);

  const onsubmit = (event) => {
    event.preventDefault();
    const typed = [["venue", venue], ["author", author], ...(own ? [[own.menu.value, own]] : [])];
    const added = typed
      .filter(([, { input }]) => input.value.trim())
      .map(([field, { input }]) => `${field}=${input.value.trim()}`);
    button.focus(); // as the form closes
    choose({
      since: first.chosen(),
      until: last.chosen(),
      where: [...new Set([...where, ...added])],
    });
  };
  const form = el(
    "form",
    { class: "filters", hidden: "", onsubmit },
    [first, last, venue, author].map(({ label }) => label),
    own && [el("label", {}, "Field", own.menu), own.label],
    el("button", {}, "Apply"),
  );
  const onclick = () => {
    form.hidden = !form.hidden;
    button.ariaExpanded = !form.hidden;
  };
  const attributes = { id: "filter", class: "quiet", "aria-expanded": "false", onclick };
  const button = el("button", attributes, "Filter");
  return { button, form };
}

// A month or a day from the address stays in force until its year is changed.
function year(name, date) {
  const value = date?.split("-")[0] ?? "";
  const input = el("input", { type: "number", min: 1, max: 9999, value });
  const chosen = () => (input.value === value ? date : input.value) || null;
  return { chosen, label: el("label", { class: "year" }, name, input) };
}

function suggesting(name, values) {
  const list = el("datalist", { id: `suggested-${name}` });
  const input = el("input", { list: list.id, autocomplete: "off" });
  const suggest = (all) => {
    const known = new Set(all.flat().filter((value) => value !== undefined && value !== null));
    fill(
      list,
      [...known].sort().map((value) => el("option", { value: `${value}` })),
    );
  };
  suggest(values);
  return { input, suggest, label: el("label", {}, name, input, list) };
}

function authorField(results) {
  const names = (authors = []) => authors.map(({ name }) => name);
  const field = suggesting(
    "Author",
    results.map(({ authors }) => names(authors)),
  );
  const lookUp = () =>
    ask("authors", { name: field.input.value }).then(
      (answer) => field.suggest(names(answer.results)),
      () => {}, // too little has been typed
    );
  let timer;
  field.input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(lookUp, TYPING_MS);
  });
  return field;
}

function ownField(fields, results) {
  const values = () => results.map(({ metadata }) => metadata?.[menu.value]);
  const options = fields.map((name) => el("option", { value: name }, name));
  const menu = el("select", { onchange: () => field.suggest(values()) }, options);
  const field = suggesting("Value", values());
  return { ...field, menu };
}
