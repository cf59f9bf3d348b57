// The Leaflet map. Leaflet reads a string as markup, so it is only ever given elements.

import { el } from "../dom.js";
import { withFormulas } from "../formulas.js";
import { Dots } from "./dots.js";
import { Labels } from "./labels.js";
import { held, place, pointOf } from "./points.js";
import { PaperPopup } from "./popup.js";

const REACH = matchMedia("(pointer: coarse)").matches ? 22 : 10; // pixels
const MARK = 7; // the radius of a collected paper's dot
const [NEARBY, CLOSEST_FIT] = [50, 5]; // the papers that a fit leaves in view, and its top zoom
const NEIGHBOURHOOD = 200; // the papers around one that is asked for, at most
const LABEL =
  "Map of the papers. The arrow keys move it, plus and minus zoom, " +
  "and Enter selects the paper in the middle.";

// It calls `onSelect` with a point or null, `onTopic` with a broad topic's name, and
// and `onMove` after each move.
export class Chart {
  #scene = { collected: [], selected: null, related: [], chosen: null };
  #lastSelected = null;

  constructor(stage, { onSelect, onTopic, onMove }) {
    const container = el("div", { class: "chart", role: "application", "aria-label": LABEL });
    stage.replaceChildren(container);
    this.bounds = L.latLngBounds(held.byFame.map(place));
    const room = [container.clientWidth, container.clientHeight];
    const crs = fittingCrs(this.bounds, room);
    this.map = L.map(container, { crs, minZoom: -1, maxZoom: 8, attributionControl: false });
    this.showAll();
    this.dots = new Dots({ side: Math.min(...room) }).addTo(this.map);
    this.labels = new Labels(this.map, (topic) =>
      topic.is_broad ? onTopic(topic.name) : this.#zoomInto(topic),
    );
    this.rings = L.layerGroup().addTo(this.map);
    this.halo = L.circleMarker([0, 0], { radius: 12, className: "highlight", interactive: false });
    this.hint = L.tooltip({ direction: "top", offset: [0, -6] });
    this.popup = new PaperPopup(this.map, () => onSelect(null));

    const labelAt = ({ originalEvent }) => originalEvent.target.closest(".pressable");
    this.map.on("moveend", () => {
      this.#relabel();
      onMove();
    });
    this.map.on("mousemove", (event) => {
      const label = labelAt(event);
      if (event.originalEvent.buttons) return this.#hover(null);
      this.#hover(label ? pointOf(label.dataset.paper) : this.#nearest(event.latlng, REACH));
    });
    this.map.on("mouseout movestart", () => this.#hover(null));
    this.map.on("click", (event) => labelAt(event) || onSelect(this.#nearest(event.latlng, REACH)));
    this.#preferNearerDots(container, onSelect);
    container.addEventListener("keydown", (event) => {
      if (event.key === "Escape") container.focus({ preventScroll: true }); // as the popup closes
      else if (event.key === "Enter" && event.target === container && !event.repeat) {
        event.preventDefault(); // or this press would also follow the link that gets the focus
        onSelect(this.#nearest(this.map.getCenter(), Infinity));
        this.popup.focus();
      }
    });
  }

  // With as many digits as tell one pixel from the next.
  get place() {
    const [{ lng, lat }, zoom] = [this.map.getCenter(), this.map.getZoom()];
    const digits = Math.max(Math.ceil(Math.log10(this.map.options.crs.scale(zoom))), 0);
    return { x: +lng.toFixed(digits), y: +lat.toFixed(digits), zoom };
  }

  goTo({ x, y, zoom }) {
    const limit = (value) => Math.min(Math.max(value, -1e4), 1e4); // an address may say anything
    this.map.setView([limit(y), limit(x)], zoom, { animate: false });
  }

  showAll() {
    this.map.setView(this.bounds.getCenter(), 0, { animate: false });
  }

  // Shows these points, from far enough to show the papers around them too.
  fit(points) {
    const bounds = L.latLngBounds(points.map(place));
    const { lng: x, lat: y } = bounds.getCenter();
    const maxZoom = Math.min(this.#zoomToShow(NEARBY, { x, y }), CLOSEST_FIT);
    this.map.fitBounds(bounds, { maxZoom, padding: [30, 30], animate: false });
  }

  // With this point in the middle, it shows those of the others that are in its neighbourhood.
  fitAround(middle, others) {
    const reach = reachOf(Math.min(NEIGHBOURHOOD, held.byFame.length / 10), middle);
    const near = others.filter((other) => distance(other, middle) <= reach);
    const mirrored = near.map(({ x, y }) => ({ x: 2 * middle.x - x, y: 2 * middle.y - y }));
    this.fit([middle, ...near, ...mirrored]);
  }

  #zoomInto(topic) {
    const zoom = Math.max(this.#zoomToShow(topic.papers, topic), this.map.getZoom() + 1);
    this.goTo({ ...topic, zoom });
  }

  #zoomToShow(papers, middle) {
    const side = 2 * reachOf(papers, middle);
    return this.map.getBoundsZoom([[0, 0], [side, side]]);
  }

  // `chosen` are the points of a topic or a collection, beside which the others fade.
  show(scene, { change, pan = false }) {
    const { collected, selected, related, chosen } = (this.#scene = scene);
    this.#lastSelected = selected ?? this.#lastSelected;
    this.dots.update(chosen, change);
    this.#hover(null);
    this.#relabel();
    this.rings.clearLayers();
    const lines = related.map((point) => [place(selected), place(point)]);
    this.rings.addLayer(L.polyline(lines, { className: "relations", interactive: false }));
    this.#ring(related, "relative", 5);
    this.#ring(collected, "collected", MARK);
    this.#ring(held.arrivals, "arrival", 8);
    this.#ring(selected ? [selected] : [], "selected", 4);
    this.popup.show(selected, { pan });
  }

  highlight(point) {
    if (point) this.halo.setLatLng(place(point)).addTo(this.map);
    else this.halo.remove();
  }

  remove() {
    this.popup.show(null, {});
    this.map._animatingZoom = false; // or Leaflet would end the zoom on a map that is gone
    this.map.off("moveend").remove();
  }

  get #marked() {
    const { selected, related, collected } = this.#scene;
    return [selected ?? [], related, collected].flat();
  }

  #ring(points, className, radius) {
    const style = { radius, className, interactive: false };
    for (const point of points) this.rings.addLayer(L.circleMarker(place(point), style));
  }

  #relabel() {
    const { selected, related, chosen } = this.#scene;
    const prominent = [related, chosen?.isCollection ? chosen.points : []].flat();
    const papers = chosen?.points ?? held.byFame;
    const marked = [this.#lastSelected ?? [], this.#marked].flat(); // also once its popup is closed
    this.labels.update({ papers, prominent, marked, selected });
  }

  // A browser moves a tap to any link near the finger. Only `pointerdown` says where the finger was.
  #preferNearerDots(container, onSelect) {
    let pressed;
    const onClick = (event) => {
      const label = event.target.closest(".pressable");
      if (!label || !event.detail || this.map.dragging.moved()) return;
      const gap = distanceTo(label.getBoundingClientRect(), pressed);
      const dot = gap > 0 && this.#nearest(this.map.mouseEventToLatLng(pressed), gap);
      if (!dot) return;
      event.preventDefault();
      event.stopPropagation();
      onSelect(dot);
    };
    container.addEventListener("pointerdown", (event) => (pressed = event), { capture: true });
    container.addEventListener("click", onClick, { capture: true });
  }

  // A marked paper covers the dots beneath it, so it comes first.
  #nearest(latlng, pixels) {
    const scale = this.map.options.crs.scale(this.map.getZoom());
    const among = (points, reach) => nearest(points, latlng, reach / scale);
    return among(this.#marked, MARK) ?? among([...this.#marked, ...held.byFame], pixels);
  }

  #hover(point) {
    if (point === this.hovered) return;
    this.hovered = point;
    this.map.getContainer().classList.toggle("pointing", Boolean(point));
    this.highlight(point);
    if (!point || point === this.#scene.selected) return this.hint.close();
    const title = el("span", {}, withFormulas(point.title || point.id));
    this.hint.setLatLng(place(point)).setContent(title).openOn(this.map);
  }
}

// Coordinates in which these bounds fill the room at zoom 0.
function fittingCrs(bounds, room) {
  const span = [bounds.getEast() - bounds.getWest(), bounds.getNorth() - bounds.getSouth()];
  const filled = held.byFame.length < 100 ? 0.6 : 0.92;
  const fit = filled * Math.min(...room.map((pixels, at) => pixels / Math.max(span[at], 0.1)));
  return L.extend({}, L.CRS.Simple, {
    scale: (zoom) => fit * 2 ** zoom,
    zoom: (scale) => Math.log2(scale / fit),
  });
}

function distanceTo({ left, right, top, bottom }, { clientX: x, clientY: y }) {
  return Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

// The radius within which so many papers lie.
function reachOf(papers, middle) {
  const distances = Float64Array.from(held.byFame, (point) => distance(point, middle)).sort();
  return distances[Math.min(Math.floor(papers), distances.length - 1)];
}

function nearest(points, { lng: x, lat: y }, reach) {
  let [best, least] = [null, reach];
  for (const point of points) {
    const gap = distance(point, { x, y });
    if (gap < least) [best, least] = [point, gap];
  }
  return best;
}
