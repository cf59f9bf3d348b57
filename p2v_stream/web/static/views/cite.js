import { ask } from "../api.js";
import { el, fill, link, note, section } from "../dom.js";
import { advance } from "../history.js";
import { CLOSEST } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";

const KINDS = { abstract: "An abstract", context: "One sentence that needs a citation" };

// Kept, so that going back from a paper finds the text and its results.
let typed = { kind: "abstract", text: "" };
let sent;

export function cite(_, context) {
  const results = el("div", {}, sent && suggestions(sent, context));
  const oninput = () => (typed = { kind: form.kind.value, text: form.text.value });
  const onsubmit = (event) => {
    event.preventDefault();
    // Another text starts on the first page, with the same filters.
    const params = new URLSearchParams(location.hash.split("?")[1]);
    if (params.has("page")) {
      params.delete("page");
      advance(`${link("cite")}${params}`);
    }
    sent = { [typed.kind]: typed.text };
    fill(results, suggestions(sent, { ...context, params }));
  };
  const onkeydown = ({ key, ctrlKey, metaKey }) =>
    key === "Enter" && (ctrlKey || metaKey) && form.requestSubmit();
  const choice = ([value, text]) => {
    const attributes = { type: "radio", name: "kind", value, checked: value === typed.kind };
    return el("label", {}, el("input", attributes), text);
  };
  const box = { name: "text", rows: 7, required: "", autofocus: "", "aria-label": "Your text" };
  const form = el(
    "form",
    { oninput, onsubmit },
    el("textarea", { ...box, onkeydown }, typed.text),
    el(
      "div",
      { class: "row" },
      el("fieldset", { "aria-label": "The text is" }, Object.entries(KINDS).map(choice)),
      el("button", {}, "Suggest references"),
    ),
  );
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, "What to cite"),
    note("Paste an abstract or a sentence. It is not stored."),
    form,
    results,
  );
}

function suggestions(draft, context) {
  const list = listing(context, {
    ...CLOSEST,
    ask: (query) => ask("recommend", query, draft),
    waiting: "Reading…",
    ifNone: "The library has nothing to suggest.",
  });
  return section("Suggested references", list);
}
