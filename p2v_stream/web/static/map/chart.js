// The Leaflet map. Leaflet reads a string as markup, so it is only ever given elements.

import { count, el } from "../dom.js";
import { paperLink } from "../lists.js";
import { Dots } from "./dots.js";
import { labelsFor } from "./labels.js";
import { held, place } from "./points.js";

const REACH = matchMedia("(pointer: coarse)").matches ? 22 : 10; // pixels

export class Chart {
  constructor(container, view) {
    const bounds = L.latLngBounds(held.byFame.map(place));
    const span = [bounds.getEast() - bounds.getWest(), bounds.getNorth() - bounds.getSouth()];
    const room = [container.clientWidth, container.clientHeight];
    const filled = held.byFame.length < 100 ? 0.6 : 0.92;
    const fit = filled * Math.min(...room.map((pixels, at) => pixels / Math.max(span[at], 0.1)));
    const crs = L.extend({}, L.CRS.Simple, {
      scale: (zoom) => fit * 2 ** zoom, // so the whole library fills zoom 0
      zoom: (scale) => Math.log2(scale / fit),
    });
    this.home = { centre: bounds.getCenter(), zoom: 0 };
    this.map = L.map(container, { crs, minZoom: -1, maxZoom: 8, attributionControl: false });
    this.map.setView((view ?? this.home).centre, (view ?? this.home).zoom);
    this.dots = new Dots({ side: Math.min(...room) }).addTo(this.map);
    this.labels = L.layerGroup().addTo(this.map);
    this.rings = L.layerGroup().addTo(this.map);
    this.hint = L.tooltip({ direction: "top", offset: [0, -6] });

    this.map.on("moveend", () => this.relabel());
    this.map.on("mousemove", ({ latlng, originalEvent: { buttons } }) =>
      this.hover(buttons ? null : this.dots.nearest(latlng, REACH)),
    );
    this.map.on("mouseout movestart", () => this.hover(null));
    this.map.on("click", ({ latlng }) => this.select(this.dots.nearest(latlng, REACH)));
    this.relabel();
    this.ring();
  }

  get view() {
    return { centre: this.map.getCenter(), zoom: this.map.getZoom() };
  }

  update(change) {
    this.dots.update(change);
    this.relabel();
    this.ring();
  }

  relabel() {
    this.labels.clearLayers();
    for (const label of labelsFor(this.map)) this.labels.addLayer(label);
  }

  ring() {
    this.rings.clearLayers();
    const style = { radius: 8, className: "arrival", interactive: false };
    for (const point of held.arrivals) this.rings.addLayer(L.circleMarker(place(point), style));
  }

  hover(point) {
    if (point === this.hovered) return;
    this.hovered = point;
    this.map.getContainer().classList.toggle("pointing", Boolean(point));
    if (!point) return this.hint.close();
    const title = el("span", {}, point.title || point.id);
    this.hint.setLatLng(place(point)).setContent(title).openOn(this.map);
  }

  select(point) {
    if (!point) return;
    this.hint.close();
    const facts = el("p", { class: "facts" }, count(point.citations, "citation"));
    const options = { maxWidth: 260, closeButton: false };
    this.map.openPopup(el("div", {}, paperLink(point), facts), place(point), options);
  }
}
