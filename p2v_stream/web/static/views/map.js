import { ask } from "../api.js";
import { busy, count, el, failure, fill, note, number, section } from "../dom.js";
import { paperLink } from "../lists.js";
import { Chart } from "../map/chart.js";
import { colourOf } from "../map/dots.js";
import { held, place, refresh, within } from "../map/points.js";

const POLL_MS = 500;
const LISTED = 6;

let lastView; // where the map was left

export function map(query, { signal, stats }) {
  const label = "Map of the papers. The arrow keys move it, and plus and minus zoom.";
  const canvas = el("div", { class: "chart", role: "application", "aria-label": label });
  const stage = el(
    "div",
    { class: "stage" },
    busy("Drawing the map. The first time takes a while…"),
  );
  const heading = el("h1", {}, count(stats.papers, "paper"));
  const [notices, trouble, arrivals, famous, topics] = Array.from({ length: 5 }, () => el("div"));
  let chart, drawnTopics;

  function draw(change) {
    fill(heading, count(held.papers, "paper"));
    fill(notices, caveats());
    fill(arrivals, paperSection("Just arrived", held.arrivals));
    if (chart && held.topics === drawnTopics && held.byFame.length) {
      chart.update(change);
      return list();
    }
    close();
    drawnTopics = held.topics;
    if (!held.byFame.length) {
      for (const part of [famous, topics]) fill(part);
      return fill(stage, note("The library is empty. Papers appear here as they arrive."));
    }
    fill(stage, canvas);
    chart = new Chart(canvas, lastView);
    chart.map.on("moveend", list);
    fill(topics, topicSection(chart));
    list();
  }

  function list() {
    const inView = held.byFame.filter(within(chart.map.getBounds()));
    const next = paperSection("Most cited in view", inView);
    if (!next || !next.isEqualNode(famous.firstChild)) fill(famous, next); // keeps the focus
  }

  function close() {
    if (chart) lastView = chart.view.zoom > 0 ? chart.view : undefined;
    chart?.map.remove();
    chart = undefined;
  }

  async function follow() {
    for (let isFirst = true; !signal.aborted;) {
      try {
        const change = (isFirst || !document.hidden) && (await refresh(signal));
        if (signal.aborted) return;
        if (change || isFirst) draw(change);
        if (isFirst && chart && query.paper)
          fill(notices, caveats(), await goTo(chart, query.paper));
        isFirst = false;
        fill(trouble);
      } catch (error) {
        if (trouble.textContent !== error.message) fill(trouble, failure(error));
      }
      await new Promise((wake) => setTimeout(wake, POLL_MS));
    }
  }

  signal.addEventListener("abort", close);
  follow();
  const guide = note("Related papers lie together, and larger dots are cited more.");
  const panel = el("aside", {}, heading, guide, notices, trouble, arrivals, topics, famous);
  return el("div", { class: "map-view" }, stage, panel);
}

function caveats() {
  const shown = held.byFame.length;
  return [
    shown < held.papers && note(`The map shows a sample of ${number(shown)}.`),
    held.provisional && note("The library is still too small or too new for places to mean much."),
  ];
}

async function goTo(chart, id) {
  const near = async () => (await ask("similar", { id, by: "cosine", k: 100 })).results;
  const ids = held.byId.has(id) ? [id] : (await near().catch(() => [])).map((paper) => paper.id);
  const point = held.byId.get(ids.find((one) => held.byId.has(one)));
  if (!point) return note("That paper is not on the map.");
  chart.map.setView(place(point), held.byFame.length > 1000 ? 3 : 1, { animate: false });
  chart.select(point);
  return point.id !== id && note("That paper is not in the sample. This is the nearest that is.");
}

function paperSection(title, papers) {
  const items = papers.slice(0, LISTED).map((paper) => el("li", {}, paperLink(paper)));
  return items.length > 0 && section(title, el("ol", { class: "titles" }, items));
}

function topicSection({ map, home }) {
  const item = (topic) => {
    const dot = el("i");
    dot.style.background = colourOf(topic.colour);
    const members = () => held.byFame.filter(({ colour }) => colour === topic.colour);
    const onclick = () => map.fitBounds(core(members()), { maxZoom: 3 });
    return el("li", {}, el("button", { onclick }, dot, topic.name));
  };
  const items = held.topics.filter((topic) => topic.is_broad).map(item);
  const all = el("button", { onclick: () => map.setView(home.centre, home.zoom) }, "Whole map");
  const list = el("ul", { class: "topics" }, items, el("li", {}, all));
  return items.length > 0 && section("Topics", list);
}

// The bounds of some points without their outliers.
function core(points) {
  const ends = (values) => {
    const [sorted, cut] = [Float64Array.from(values).sort(), Math.floor(values.length / 20)];
    return [sorted[cut], sorted.at(-1 - cut)];
  };
  const [xs, ys] = [ends(points.map(({ x }) => x)), ends(points.map(({ y }) => y))];
  return [0, 1].map((end) => place({ x: xs[end], y: ys[end] }));
}
