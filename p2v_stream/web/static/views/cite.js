import { ask } from "../api.js";
import { el, fill, later, note, section } from "../dom.js";
import { paperList } from "../lists.js";

const KINDS = { abstract: "An abstract", context: "One sentence that needs a citation" };

let view; // kept, so that going back from a paper finds the text and its results

export function cite() {
  return (view ??= build());
}

function build() {
  const results = el("div", { "aria-live": "polite" });
  const onsubmit = (event) => {
    event.preventDefault();
    const list = ask("recommend", { k: 20 }, { [form.kind.value]: form.text.value }).then(
      (answer) => paperList(answer.results, "The library has nothing to suggest."),
    );
    fill(results, section("Suggested references", later(list, "Reading…")));
  };
  const onkeydown = ({ key, ctrlKey, metaKey }) =>
    key === "Enter" && (ctrlKey || metaKey) && form.requestSubmit();
  const choice = ([value, text], at) =>
    el("label", {}, el("input", { type: "radio", name: "kind", value, checked: !at }), text);
  const box = { name: "text", rows: 7, required: "", autofocus: "", "aria-label": "Your text" };
  const form = el(
    "form",
    { onsubmit },
    el("textarea", { ...box, onkeydown }),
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
