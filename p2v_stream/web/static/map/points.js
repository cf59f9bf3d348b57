// The papers on the map, kept current with the server. They outlive a visit to another view.

import { ask } from "../api.js";

const ARRIVALS_KEPT = 50;
const MOST_LOCATED = 1000; // in one request

export const held = { papers: 0, topics: [], byId: new Map(), byFame: [], arrivals: [] };
let cursor;
let located = new Map(); // ids that are outside the sample, merged or gone, with their points

export const pointOf = (id) => held.byId.get(id) ?? located.get(id);
export const isGone = (id) => pointOf(id) === null;
export const pointsOf = (ids) => [...new Set(ids.map(pointOf).filter(Boolean))];

// Resolves to what changed, or to null. `pointOf` then also knows the ids that are `wanted`.
export async function refresh(wanted, signal) {
  const view = await ask("map", { after: cursor });
  const isNew = view.cursor !== cursor;
  const points = [...view.points, ...view.changed].map(toPoint);
  const byId = isNew ? new Map(view.is_whole ? [] : held.byId) : held.byId;
  for (const id of view.removed) byId.delete(id);
  for (const point of points) byId.set(point.id, point);

  const others = wanted().filter((id) => !byId.has(id));
  if (!isNew && others.every((id) => located.has(id))) return null;
  const found = await locate(others, byId);
  if (signal.aborted) return null;

  const added = view.is_whole ? [] : points.slice(0, view.points.length);
  const arrivals = [...added.slice(-ARRIVALS_KEPT).reverse(), ...held.arrivals];
  const ids = new Set(arrivals.map(({ id }) => id));
  Object.assign(held, {
    byId,
    byFame: [...byId.values()].sort(byCitations),
    arrivals: [...ids].flatMap((id) => byId.get(id) ?? []).slice(0, ARRIVALS_KEPT),
    topics: view.is_whole ? view.topics : held.topics,
    papers: view.papers,
    provisional: view.provisional,
  });
  [cursor, located] = [view.cursor, found];
  return { added, needsRepaint: view.removed.length + view.changed.length > 0 };
}

async function locate(ids, byId) {
  const found = new Map(ids.map((id) => [id, null]));
  for (let at = 0; at < ids.length; at += MOST_LOCATED) {
    const { points } = await ask("map/points", {}, { ids: ids.slice(at, at + MOST_LOCATED) });
    for (const [id, fields] of Object.entries(points)) {
      const point = byId.get(fields[0]) ?? found.get(fields[0]) ?? toPoint(fields);
      found.set(id, point).set(point.id, point);
    }
  }
  return found;
}

const toPoint = ([id, x, y, colour, citations, title]) => ({ id, x, y, colour, citations, title });

export const byCitations = (a, b) => b.citations - a.citations;
export const place = ({ x, y }) => L.latLng(y, x);

export function within(bounds) {
  const [low, high] = [bounds.getSouthWest(), bounds.getNorthEast()];
  return ({ x, y }) => x >= low.lng && x <= high.lng && y >= low.lat && y <= high.lat;
}
