// The topic or the collection that the address names: its papers, and where they lie.

import { count, link, number } from "../dom.js";
import { byCitations, held, isGone, pointsOf } from "./points.js";

// `marked` are the ids of the collection. It gives null if nothing is chosen.
export function chosenBy({ topic, collection }, marked) {
  if (collection) return collectionOf(marked, collection.length > 0);
  const found = held.topics.find(({ name, is_broad }) => is_broad && name === topic);
  return found ? topicOf(found) : null;
}

function collectionOf(ids, isShared) {
  const [points, gone] = [pointsOf(ids).sort(byCitations), ids.filter(isGone).length];
  const lacking = gone > 0 ? ` The library lacks ${number(gone)} more.` : "";
  const size = `${count(points.length, "paper")}.${lacking}`;
  return {
    name: isShared ? "Shared collection" : "My collection",
    isCollection: true,
    page: link("collection", { id: isShared ? ids : null }),
    points,
    remark: ids.length ? size : "Tick papers to collect them.",
    extent: () => points,
  };
}

function topicOf({ name, colour }) {
  const points = held.byFame.filter((point) => point.colour === colour);
  const where = held.byFame.length < held.papers ? " in the map’s sample" : "";
  return {
    name,
    colour,
    points,
    remark: `${count(points.length, "paper")}${where}, the most cited first.`,
    extent: () => core(points),
  };
}

// The corners of some points without their outliers.
function core(points) {
  const ends = (values) => {
    const [sorted, cut] = [Float64Array.from(values).sort(), Math.floor(values.length / 20)];
    return [sorted[cut], sorted.at(-1 - cut)];
  };
  const [xs, ys] = [ends(points.map(({ x }) => x)), ends(points.map(({ y }) => y))];
  return [0, 1].map((end) => ({ x: xs[end], y: ys[end] }));
}
