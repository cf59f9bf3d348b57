// Brings back the scroll and the focus that each entry of the browser's history was left with.

const main = document.querySelector("main");
const READER_ACTS = ["wheel", "pointerdown", "keydown"];

let entry; // the one on show. By the time of `hashchange`, `history.state` is the next one's

history.scrollRestoration = "manual";
addEventListener("pagehide", leave);

// Call it once the address has changed. It gives the place that the new entry had, if any.
export function arrive() {
  leave();
  if (!history.state?.entry) history.replaceState({ entry: `place:${Math.random()}` }, "");
  ({ entry } = history.state);
  return JSON.parse(sessionStorage.getItem(entry));
}

// Adds an entry for a view that redraws a part of itself.
export function advance(address) {
  history.pushState(null, "", address);
  arrive();
}

function leave() {
  if (!entry) return;
  const focused = document.activeElement;
  const name = main.contains(focused) && nameOf(focused);
  const focus = name && {
    name,
    at: named(name).indexOf(focused),
    top: focused.getBoundingClientRect().top,
  };
  sessionStorage.setItem(entry, JSON.stringify({ scroll: scrollY, focus }));
}

// A view fills part by part, so this goes on until it is whole or the reader takes over.
export function restore({ scroll, focus }, signal) {
  const observer = new MutationObserver(attempt);
  const stop = () => observer.disconnect();
  function attempt() {
    const element = focus && named(focus.name)[focus.at];
    element?.focus?.({ preventScroll: true });
    scrollTo(0, element ? scrollY + element.getBoundingClientRect().top - focus.top : scroll);
    if (!main.querySelector(".busy")) stop();
  }
  observer.observe(main, { childList: true, subtree: true });
  for (const act of READER_ACTS) addEventListener(act, stop, { signal, once: true, passive: true });
  signal.addEventListener("abort", stop);
  attempt();
}

const nameOf = (element) => element.id || element.getAttribute("href") || element.ariaLabel;
const named = (name) => [...main.querySelectorAll("*")].filter((one) => nameOf(one) === name);
