// The papers on the map, kept current with the server. They outlive a visit to another view.

import { ask } from "../api.js";

const ARRIVALS_KEPT = 50;

export const held = { papers: 0, topics: [], byId: new Map(), byFame: [], arrivals: [] };
let cursor;

// Resolves to what changed, or to null.
export async function refresh(signal) {
  const view = await ask("map", cursor ? { after: cursor } : {});
  if (signal.aborted || view.cursor === cursor) return null;
  const points = view.points.map(([id, x, y, colour, citations, title]) => {
    return { id, x, y, colour, citations, title };
  });
  if (view.is_whole) Object.assign(held, { topics: view.topics, byId: new Map() });
  for (const id of view.removed) held.byId.delete(id);
  for (const point of points) held.byId.set(point.id, point);

  const fresh = view.is_whole ? [] : points.slice(-ARRIVALS_KEPT).reverse();
  const ids = new Set([...fresh, ...held.arrivals].map(({ id }) => id));
  held.arrivals = [...ids].flatMap((id) => held.byId.get(id) ?? []).slice(0, ARRIVALS_KEPT);
  held.byFame = [...held.byId.values()].sort((a, b) => b.citations - a.citations);
  Object.assign(held, { papers: view.papers, provisional: view.provisional });
  cursor = view.cursor;
  return { added: points, hasLost: view.removed.length > 0 };
}

export const place = ({ x, y }) => L.latLng(y, x);

export function within(bounds) {
  const [low, high] = [bounds.getSouthWest(), bounds.getNorthEast()];
  return ({ x, y }) => x >= low.lng && x <= high.lng && y >= low.lat && y <= high.lat;
}
