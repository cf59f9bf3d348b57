// Broad topics from afar, narrow ones closer, and then titles: as many as fit.

import { el } from "../dom.js";
import { held, place, within } from "./points.js";

const MOST_TITLES = 40;
const LONGEST_TITLE = 44;
const FEW_PAPERS = 2000; // in view, below which titles are worth their room

const ruler = document.createElement("canvas").getContext("2d");

export function labelsFor(map) {
  const isInView = within(map.getBounds());
  const topics = held.topics.filter(isInView);
  const [broad, narrow] = [true, false].map((is) => topics.filter((t) => t.is_broad === is));
  const isClose = map.getZoom() >= 1 && narrow.length > 0;
  const wanted = (isClose ? narrow : broad).map((topic) => [topic, topic.name, "topic"]);

  const papers = held.byFame.filter(isInView);
  if (papers.length < FEW_PAPERS && (map.getZoom() >= 1 || !wanted.length)) {
    const titled = (paper) => [paper, shortened(paper.title || paper.id), "title"];
    wanted.push(...papers.slice(0, MOST_TITLES).map(titled));
  }

  const taken = [];
  const size = map.getSize();
  const family = getComputedStyle(document.body).fontFamily;
  return wanted.flatMap(([where, text, kind]) => {
    const label = el("span", {}, text);
    const bold = kind === "topic";
    const pixels = (bold ? 14 : 12) - (size.x < 600 ? 1.5 : 0);
    label.style.font = ruler.font = `${bold ? 700 : 400} ${pixels}px ${family}`;
    const half = L.point(ruler.measureText(text).width / 2 + 5, pixels * 0.7);
    const exact = map.latLngToContainerPoint(place(where)).add([0, kind === "title" ? 17 : 0]);
    const centre = L.point(Math.min(Math.max(exact.x, half.x), size.x - half.x), exact.y);
    const box = L.bounds(centre.subtract(half), centre.add(half));
    if (taken.some((other) => other.intersects(box))) return [];
    taken.push(box);
    const icon = L.divIcon({ html: label, className: `label ${kind}`, iconSize: 0 });
    const options = { icon, interactive: false, keyboard: false };
    return L.marker(map.containerPointToLatLng(centre), options);
  });
}

function shortened(text) {
  const letters = [...text];
  return letters.length > LONGEST_TITLE ? `${letters.slice(0, LONGEST_TITLE - 1).join("")}…` : text;
}
