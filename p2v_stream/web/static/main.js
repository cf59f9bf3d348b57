// Shows the view that the address names.
// A view takes the query, and a context: its name, the query's `params`, the library's `stats`
// and a `signal` that it was left.

import { ask } from "./api.js";
import { collected, onCollectionChange, openCollection } from "./collection.js";
import { busy, el, failure, fill, link, number, signpost } from "./dom.js";
import { arrive, restore } from "./history.js";
import { token } from "./token.js";
import { author } from "./views/author.js";
import { cite } from "./views/cite.js";
import { collection } from "./views/collection.js";
import { map } from "./views/map.js";
import { paper } from "./views/paper.js";
import { papers } from "./views/papers.js";
import { people } from "./views/people.js";
import { rising } from "./views/rising.js";
import { search } from "./views/search.js";

const VIEWS = new Map(
  Object.entries({ "": map, search, papers, paper, author, people, cite, rising, collection }),
);
const RETRY_MS = 1000;

const main = document.querySelector("main");
const searchForm = document.querySelector("header form");
const signOut = document.querySelector("#sign-out");
let visit = new AbortController();

async function show({ place, focus = true, quietly = false } = {}) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, view, text] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash);
  const params = new URLSearchParams(text);
  const query = Object.fromEntries(params);
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash === `#/${view}` ? "page" : null;
  }
  if (!quietly) {
    searchForm.q.value = view === "search" ? (query.q ?? "") : "";
    fill(main, busy("Loading…"));
  }
  const content = await ask("stats")
    .then(async (stats) => {
      await openCollection(stats.library);
      return (VIEWS.get(view) ?? missing)(query, { view, params, stats, signal });
    })
    .catch((error) => obstacle(error, signal));
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · p2v-stream`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? (focus ? main : null))?.focus({ preventScroll: true });
  if (place) restore(place, signal);
}

const missing = () => signpost("Not found", "This address names no view.");

function obstacle(error, signal) {
  if (error.code === "not_ready" || error.code === "unreachable") {
    setTimeout(() => signal.aborted || show({ focus: false, quietly: true }), RETRY_MS);
    return [el("h1", {}, "Waiting for the library"), busy(error.message)];
  }
  if (error.code === "not_found") return signpost("Not found", error.message);
  return [el("h1", {}, "That failed"), failure(error)];
}

function countCollection() {
  const size = collected().length;
  fill(document.querySelector("#collected"), size > 0 && number(size));
}

searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const target = link("search", { q: searchForm.q.value.trim() });
  if (location.hash === target) show();
  else location.hash = target;
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    searchForm.q.select();
  }
});
addEventListener("hashchange", () => show({ place: arrive() }));
onCollectionChange(countCollection);
signOut.addEventListener("click", () => token.set(null));
token.listen(() => (token.get() ? (signOut.hidden = false) : location.reload()));

signOut.hidden = !token.get();
show({ place: arrive(), focus: false });
