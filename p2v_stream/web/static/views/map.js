// The map and its panel. Both are drawn from the address and from the points that are held.

import { collected, onCollectionChange } from "../collection.js";
import { action, busy, count, el, failure, fill, note, number } from "../dom.js";
import { Address } from "../map/address.js";
import { Chart } from "../map/chart.js";
import { chosenBy } from "../map/choice.js";
import { Choices, PaperSection } from "../map/panel.js";
import { held, isGone, pointOf, pointsOf, refresh, within } from "../map/points.js";
import { Related } from "../map/related.js";

const POLL_MS = 500;
const [LISTED, PAGE] = [6, 15];
const NO_CHANGE = { added: [], needsRepaint: false };

export function map(query, { params, signal, stats }) {
  const [address, related] = [new Address(params), new Related()];
  const waiting = busy("Drawing the map. The first time takes a while…");
  const stage = el("div", { class: "stage" }, waiting);
  const heading = el("h1", {}, count(stats.papers, "paper"));
  const [notices, trouble, buttons] = [el("div", { role: "status" }), el("div"), el("div")];
  const [arrivals, inView] = [new PaperSection("arrivals"), new PaperSection("in-view")];
  const [members, relatives] = [new PaperSection("members", showMore), new PaperSection("related")];
  const onward = action("#/collection", "Find related papers, or download");
  members.remark.after(onward);
  const guide = note("Related papers lie together, and larger dots are cited more.");
  const lists = [relatives.element, buttons, members.element, arrivals.element, inView.element];
  const panel = el("aside", {}, heading, guide, notices, trouble, lists);
  let chart, choices, drawnTopics, chosen;
  let lost = null; // the id of a selected paper that the library does not have

  const marked = () => (address.collection?.length ? address.collection : collected());
  const wanted = () => [marked(), address.paper ?? [], related.ids].flat();

  function draw(change = NO_CHANGE, pan = false) {
    if (isGone(address.paper)) lost = address.paper;
    const selected = pointOf(address.paper) ?? null;
    const isReplaced = address.paper !== (selected?.id ?? null); // it was merged or deleted
    address.paper = selected?.id ?? null;
    if (isReplaced) address.save();
    if (held.topics !== drawnTopics) followTopic();
    pan ||= isReplaced || !address.place;
    chosen = chosenBy(address, marked());
    if (related.paper !== address.paper)
      related.find(address.paper).then((isWanted) => isWanted && !signal.aborted && draw());

    const isNew = held.topics !== drawnTopics || !chart || !held.byFame.length;
    if (isNew) rebuild(selected);
    const scene = {
      collected: pointsOf(marked()),
      related: pointsOf(related.ids),
      selected,
      chosen,
    };
    chart?.show(scene, { change: isNew ? NO_CHANGE : change, pan });
    fill(heading, count(held.papers, "paper"));
    setNotices(notices, lost);
    choices?.show(address, collected().length > 0);
    list();
  }

  // In a new drawing a topic has its old colour, but may have a better name.
  function followTopic() {
    const same = held.topics.find(({ is_broad, colour }) => is_broad && colour === chosen?.colour);
    if (!same) return;
    address.topic = same.name;
    address.save();
  }

  function rebuild(selected) {
    chart?.remove();
    [chart, choices, drawnTopics] = [null, null, held.topics];
    if (held.byFame.length) {
      const onTopic = (topic) => choose({ topic });
      chart = new Chart(stage, { onSelect: select, onTopic, onMove: moved });
      choices = new Choices(choose);
      goToPlace(selected);
    } else fill(stage, note("The library is empty. Papers appear here as they arrive."));
    fill(buttons, choices?.element);
  }

  function goToPlace(selected) {
    if (address.place) chart.goTo(address.place);
    else if (selected) chart.fitAround(selected, pointsOf(related.ids));
    else if (chosen?.points.length) chart.fit(chosen.extent());
  }

  function list() {
    const loading = related.isLoading ? "Loading…" : "";
    relatives.show("Related to the selected paper", pointsOf(related.ids), Infinity, loading);
    members.show(chosen?.name, chosen?.points ?? [], address.panel.listed ?? PAGE, chosen?.remark);
    Object.assign(onward, { href: chosen?.page ?? "", hidden: !chosen?.page });
    arrivals.show("Just arrived", held.arrivals, LISTED);
    const visible = chart && !chosen ? held.byFame.filter(within(chart.map.getBounds())) : [];
    inView.show("Most cited in view", visible, LISTED);
  }

  function moved() {
    address.place = chart.place;
    address.save();
    list();
  }

  function select(point) {
    [address.paper, lost] = [point?.id ?? null, null];
    address.place = chart.place;
    address.save();
    draw(NO_CHANGE, true);
    if (point) panel.scrollTop = 0;
  }

  function choose(choice) {
    address.choose(choice);
    lost = null;
    draw();
    if (chosen?.points.length) chart.fit(chosen.extent());
    else chart.showAll();
    stage.scrollIntoView({ block: "nearest" }); // on a phone, the panel is beneath it
    revealMembers();
  }

  function revealMembers() {
    const below = members.element.offsetTop - panel.offsetTop - panel.clientHeight / 2;
    if (chosen) panel.scrollTop = Math.max(panel.scrollTop, below);
  }

  function showMore() {
    address.panel.listed = (address.panel.listed ?? PAGE) + PAGE;
    address.save();
    list();
  }

  function saveScroll() {
    address.panel.scroll = panel.scrollTop;
    address.save();
  }

  function pointAt({ target }) {
    chart?.highlight(pointOf(target.closest("li")?.dataset.paper));
  }

  async function follow() {
    await related.find(address.paper); // first, so that Back finds the panel as it was left
    for (let isFirst = true; !signal.aborted; ) {
      try {
        const change = (isFirst || !document.hidden) && (await refresh(wanted, signal));
        if (signal.aborted) return;
        if (change || isFirst) draw(change ?? NO_CHANGE);
        if (isFirst && "scroll" in address.panel) panel.scrollTop = address.panel.scroll;
        else if (isFirst) revealMembers();
        isFirst = false;
        fill(trouble);
      } catch (error) {
        if (trouble.textContent !== error.message) fill(trouble, failure(error));
      }
      await new Promise((wake) => setTimeout(wake, POLL_MS));
    }
  }

  addEventListener("keydown", ({ key }) => key === "Escape" && chart && address.paper && select(null), {
    signal,
  });
  panel.addEventListener("scrollend", saveScroll);
  panel.addEventListener("click", saveScroll);
  panel.addEventListener("mouseover", pointAt);
  panel.addEventListener("mouseleave", pointAt);
  signal.addEventListener("abort", () => chart?.remove());
  onCollectionChange(() => chart && draw(), signal);
  follow();
  return el("div", { class: "map-view" }, stage, panel);
}

// Only a change is written, as a screen reader speaks each one.
function setNotices(place, lost) {
  const shown = held.byFame.length;
  const texts = [
    shown < held.papers && `The map shows a sample of ${number(shown)}.`,
    held.provisional && "The library is still too small or too new for places to mean much.",
    lost && `The paper ${lost} is not in the library. It may have been deleted.`,
  ].filter(Boolean);
  if (place.textContent !== texts.join("")) fill(place, texts.map((text) => note(text)));
}
