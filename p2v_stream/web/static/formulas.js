// Titles and abstracts with their TeX drawn. The server turns it into a tree of MathML.

import { send } from "./api.js";
import { el, fill } from "./dom.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const [MOST_TEXTS, LONGEST_TEXT] = [50, 10_000]; // of one request

const trees = new Map(); // by text
const waiting = [];

// The text shows as it is written until the server has answered.
export function withFormulas(text) {
  if (!/[$\\^_]/.test(text) || text.length > LONGEST_TEXT) return text;
  if (trees.has(text)) return el("span", {}, trees.get(text).map(drawn));
  const place = el("span", {}, text);
  if (waiting.push({ text, place }) === 1) queueMicrotask(askForAll);
  return place;
}

function askForAll() {
  // Plain text is a fair result, and the request that brought it reports any trouble.
  while (waiting.length) askFor(waiting.splice(0, MOST_TEXTS)).catch(() => {});
}

async function askFor(batch) {
  const answers = await (
    await send("formulas", {}, { texts: batch.map(({ text }) => text) })
  ).json();
  batch.forEach(({ text, place }, at) => {
    trees.set(text, answers[at]);
    fill(place, answers[at].map(drawn));
  });
}

export function drawn(node) {
  if (typeof node === "string") return node;
  const [tag, attributes, children] = node;
  const element = tag === "mark" ? el(tag) : document.createElementNS(MATHML, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, children.map(drawn));
  return tag === "math" ? el("span", { class: "formula" }, element) : element;
}
