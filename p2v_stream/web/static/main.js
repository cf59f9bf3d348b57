// Shows the view that the address names. A view takes the query and a signal that it was left.

import { ask, hasToken, keepToken } from "./api.js";
import { busy, el, failure, fill, link, note } from "./dom.js";
import { author } from "./views/author.js";
import { cite } from "./views/cite.js";
import { map } from "./views/map.js";
import { paper } from "./views/paper.js";
import { people } from "./views/people.js";
import { rising } from "./views/rising.js";
import { search } from "./views/search.js";

const VIEWS = new Map(Object.entries({ "": map, search, paper, author, people, cite, rising }));
const RETRY_MS = 1000;

const main = document.querySelector("main");
const searchForm = document.querySelector("header form");
let visit = new AbortController();

async function show({ focus = true, quietly = false } = {}) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, name, text] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash);
  const params = new URLSearchParams(text);
  const query = Object.fromEntries(params);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  }
  if (!quietly) {
    searchForm.q.value = name === "search" ? (query.q ?? "") : "";
    fill(main, busy("Loading…"));
  }
  const content = await ask("stats")
    .then((stats) => (VIEWS.get(name) ?? missing)(query, { signal, stats, params }))
    .catch((error) => obstacle(error, signal));
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · p2v-stream`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? (focus ? main : null))?.focus({ preventScroll: true });
}

function missing() {
  return [el("h1", {}, "Not found"), note("This address names no view.")];
}

function obstacle(error, signal) {
  if (error.code === "unauthorized") return tokenForm();
  if (error.code === "not_ready" || error.code === "unreachable") {
    setTimeout(() => signal.aborted || show({ focus: false, quietly: true }), RETRY_MS);
    return [el("h1", {}, "Waiting for the library"), busy(error.message)];
  }
  return [el("h1", {}, error.code === "not_found" ? "Not found" : "That failed"), failure(error)];
}

function tokenForm() {
  const field = { type: "password", pattern: " *[!-~]+ *", required: "", autofocus: "" };
  const input = el("input", { ...field, "aria-label": "Token" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    show();
  };
  return [
    el("h1", {}, "This library needs a token"),
    hasToken() ? failure(new Error("That token is wrong.")) : note("Ask whoever runs the server."),
    el("form", { class: "row", onsubmit }, input, el("button", {}, "Open")),
  ];
}

searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const target = link("search", { q: searchForm.q.value.trim() });
  if (location.hash === target) show();
  else location.hash = target;
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea")) {
    event.preventDefault();
    searchForm.q.select();
  }
});
addEventListener("hashchange", () => show());
show({ focus: false });
