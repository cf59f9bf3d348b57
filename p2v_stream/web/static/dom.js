// Elements are built from nodes and strings, never from markup, so a title stays text.

export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// Children may be nested lists, and those that are null, false or empty are left out.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function joined(parts, between) {
  return parts.filter(Boolean).flatMap((part, at) => (at ? [between, part] : [part]));
}

// A list gives its name once for each value, and what is null or undefined is left out.
export function queryText(query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return `${new URLSearchParams(pairs)}`;
}

export const link = (view, query) => `#/${view}?${queryText(query)}`;
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)}\xa0${value === 1 ? noun : plural}`;
export const note = (...text) => el("p", { class: "note" }, text);
export const empty = (text) => el("p", { class: "empty" }, text);
export const busy = (text) => el("p", { class: "note busy", role: "status" }, text);
export const section = (title, ...body) => el("section", {}, el("h2", {}, title), body);

export const action = (href, ...text) => el("a", { href, class: "action" }, text);
export const columns = (wide, narrow) =>
  el("div", { class: "columns" }, el("div", {}, wide), el("aside", {}, narrow));

// A button that opens a small panel beside itself.
export function popover(name, ...content) {
  const panel = el("div", { class: "menu", popover: "" }, content);
  const button = el("button", { class: "quiet" }, name);
  button.popoverTargetElement = panel;
  return [button, panel];
}

// The view for an address that leads nowhere.
export const signpost = (title, why) => [
  el("h1", {}, title),
  el("p", { role: "alert" }, why),
  note("Use the search box above, or ", action("#/papers", "browse all papers"), "."),
];

export function failure(error) {
  const isEmpty = ["no_known_words", "too_little_history"].includes(error.code);
  return isEmpty ? empty(error.message) : el("p", { class: "error", role: "alert" }, error.message);
}

// A place that fills itself, so that a slow or failed part does not hold up the rest of a view.
export function later(promise, waiting = "Loading…") {
  const place = el("div", {}, busy(waiting));
  promise.catch(failure).then((content) => fill(place, content));
  return place;
}
