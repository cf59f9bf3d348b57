// Papers as dots on canvas tiles. Panning and zooming move the tiles, so their cost does not
// depend on the number of papers.

import { held, within } from "./points.js";

const TILE = 512;
const LARGEST_RADIUS = 14;
const [OPACITY, FADED] = [0.75, 0.16];

// Steps of the golden angle keep any number of hues apart.
export const colourOf = (topic) => `oklch(${topic % 2 ? 0.7 : 0.6} 0.15 ${topic * 137.5 + 255})`;

// A speck looks the same as a square of its area, which is much quicker to paint.
function dot(pen, x, y, radius) {
  if (radius < 1.7)
    return pen.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

export const Dots = L.GridLayer.extend({
  options: { tileSize: TILE, minZoom: -Infinity, keepBuffer: 1, updateWhenZooming: false },

  createTile(coords) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = TILE * Math.min(devicePixelRatio, 2);
    canvas.coords = coords;
    return this.paint(canvas, held.byFame);
  },

  // Unlike `redraw`, this keeps the tiles up, so a change does not make the map blink.
  update(chosen, { added, needsRepaint }) {
    const isWhole = needsRepaint || chosen?.name !== this.chosen?.name;
    this.chosen = chosen;
    for (const canvas of this.getContainer().querySelectorAll("canvas")) {
      if (isWhole) canvas.getContext("2d").reset();
      this.paint(canvas, isWhole ? held.byFame : added);
    }
  },

  paint(canvas, papers) {
    const { x, y, z } = canvas.coords;
    const corner = L.point(x, y).multiplyBy(TILE);
    const edge = (by) => this._map.unproject(corner.add([by, by]), z);
    const bounds = L.latLngBounds(edge(-LARGEST_RADIUS), edge(TILE + LARGEST_RADIUS));
    const scale = this._map.options.crs.scale(z);
    const unit = Math.min((0.25 * this.options.side * 1.35 ** z) / held.byFame.length ** 0.5, 4);

    const pen = canvas.getContext("2d");
    pen.resetTransform();
    pen.scale(canvas.width / TILE, canvas.width / TILE);
    const byColour = Map.groupBy(papers.filter(within(bounds)), (point) => point.colour);
    for (const [colour, points] of byColour) {
      pen.fillStyle = colourOf(colour);
      pen.globalAlpha = this.chosen && this.chosen.colour !== colour ? FADED : OPACITY;
      for (const point of points) {
        const radius = Math.min(unit * (0.9 + point.citations ** 0.5 / 9), LARGEST_RADIUS);
        dot(pen, point.x * scale - corner.x, -point.y * scale - corner.y, radius);
      }
    }
    return canvas;
  },
});
