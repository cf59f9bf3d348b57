// Broad topics from afar, narrow ones closer, and then titles: as many as fit.

import { el } from "../dom.js";
import { paperLink } from "../lists.js";
import { held, place, within } from "./points.js";

const MOST_TITLES = 40;
const WIDEST_TITLE = 250; // pixels
const FEW_PAPERS = 2000; // in view, below which titles are worth their room
const ZOOM_BUTTONS = L.bounds([0, 0], [48, 78]);
const POPUP = [[-140, -170], [140, 0]]; // about its corners, from the selected paper
const SHIFTS = { title: [19, -19], topic: [0, 24, -24] }; // downwards, to be tried in turn

const ruler = document.createElement("canvas").getContext("2d");

// A label that stays keeps its element, so an update cannot take it from under a click.
export class Labels {
  #markers = new Map();

  constructor(map, onTopic) {
    Object.assign(this, { map, onTopic });
  }

  // The `papers` get titles when there is room, and the `prominent` ones at any zoom.
  // No label covers the first few of the `marked` points or a dot that has a title, or lies under
  // the popup.
  update({ papers, prominent, marked, selected }) {
    const before = this.#markers;
    this.#markers = new Map();
    const subjects = wanted(this.map, papers, prominent).filter((one) => one !== selected);
    for (const { subject, font, latlng } of fitting(this.map, subjects, marked, selected)) {
      const key = JSON.stringify([subject.id, subject.title, subject.name, subject.is_broad, font]);
      const marker = before.get(key) ?? this.#marker(subject, font);
      this.#markers.set(key, marker.setLatLng(latlng).addTo(this.map));
    }
    for (const [key, marker] of before) if (!this.#markers.has(key)) marker.remove();
  }

  #marker(subject, font) {
    const label = isPaper(subject) ? titleLabel(subject) : this.#topicLabel(subject);
    label.style.font = font;
    // A drag of the map that begins on a label ends in a click on it.
    label.addEventListener("click", (event) => this.map.dragging.moved() && event.preventDefault());
    const className = `label ${isPaper(subject) ? "title" : "topic"}`;
    const icon = L.divIcon({ html: label, className, iconSize: 0 });
    return L.marker([0, 0], { icon, interactive: false, keyboard: false });
  }

  #topicLabel(topic) {
    const onclick = () => this.map.dragging.moved() || this.onTopic(topic);
    return el("span", { class: "pressable", onclick }, topic.name);
  }
}

const isPaper = (subject) => "id" in subject;

// The keyboard reaches these papers by Enter and in the panel, so Tab passes them by.
function titleLabel(paper) {
  const label = Object.assign(paperLink(paper), { tabIndex: -1, draggable: false });
  label.classList.add("pressable");
  label.dataset.paper = paper.id;
  label.style.maxWidth = `${WIDEST_TITLE}px`;
  return label;
}

function wanted(map, papers, prominent) {
  const isInView = within(map.getBounds());
  const inView = held.topics.filter(isInView);
  const [broad, narrow] = [true, false].map((is) => inView.filter((t) => t.is_broad === is));
  const isClose = map.getZoom() >= 1;
  const topics = isClose && narrow.length > 0 ? narrow : broad;

  const visible = papers.filter(isInView);
  const hasRoom = visible.length < FEW_PAPERS && (isClose || !topics.length);
  const titles = hasRoom ? visible.slice(0, MOST_TITLES) : [];
  const first = prominent.filter(isInView).slice(0, MOST_TITLES);
  return [...new Set([...first, ...topics, ...titles])];
}

// Those that cover no earlier one, each with its font and its place.
function fitting(map, subjects, marked, selected) {
  const pixelOf = (subject) => map.latLngToContainerPoint(place(subject));
  const around = (centre, half) => L.bounds(centre.subtract(half), centre.add(half));
  const marks = marked.filter(within(map.getBounds())).slice(0, MOST_TITLES);
  const dotOf = (point) => around(pixelOf(point), [6, 6]);
  const [taken, labels] = [[ZOOM_BUTTONS, ...marks.map(dotOf)], []];
  if (selected) taken.push(L.bounds(POPUP.map((corner) => pixelOf(selected).add(corner))));
  const size = map.getSize();
  const family = getComputedStyle(document.body).fontFamily;
  return subjects.flatMap((subject) => {
    const isTitle = isPaper(subject);
    if (isTitle && labels.some((label) => label.contains(pixelOf(subject)))) return [];
    const pixels = (isTitle ? 12 : 14) - (size.x < 600 ? 1.5 : 0);
    const font = (ruler.font = `${isTitle ? 400 : 700} ${pixels}px ${family}`);
    const { width } = ruler.measureText(isTitle ? subject.title || subject.id : subject.name);
    const half = L.point((isTitle ? Math.min(width, WIDEST_TITLE) : width) / 2 + 5, pixels * 0.8);
    const [low, high] = [half, size.subtract(half)];
    const inside = (exact, axis) => Math.min(Math.max(exact[axis], low[axis]), high[axis]);
    const box = SHIFTS[isTitle ? "title" : "topic"]
      .map((shift) => pixelOf(subject).add([0, shift]))
      .map((exact) => around(L.point(inside(exact, "x"), inside(exact, "y")), half))
      .find((one) => !taken.some((other) => other.intersects(one)));
    if (!box) return [];
    labels.push(box);
    taken.push(box, ...(isTitle ? [dotOf(subject)] : []));
    return { subject, font, latlng: map.containerPointToLatLng(box.getCenter()) };
  });
}
