// Tells classes apart by colour and by shape. Eight colours (after Okabe and Ito, safe for colour-blind readers)
// and five shapes have no common factor, so 40 classes each get a pair of their own.

import { h, svg } from "./dom.js";
import { folded } from "./parts/layout.js";

export const N_COLOURS = 8;
const N_IN_LEGEND = 12;

const SHAPES = [
  (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 1 ${2 * r} 0a${r} ${r} 0 1 1 ${-2 * r} 0z`,
  (x, y, r) => `M${x - 0.9 * r} ${y - 0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  (x, y, r) => `M${x} ${y - 1.2 * r}l${1.2 * r} ${1.2 * r} ${-1.2 * r} ${1.2 * r} ${-1.2 * r} ${-1.2 * r}z`,
  (x, y, r) => `M${x} ${y - 1.1 * r}l${1.15 * r} ${2 * r}h${-2.3 * r}z`,
  (x, y, r) => `M${x} ${y + 1.1 * r}l${-1.15 * r} ${-2 * r}h${2.3 * r}z`,
];

export class Palette {
  #places;

  constructor(labels) {
    this.#places = new Map([...new Set(labels)].map((label, place) => [label, place]));
  }

  colour(label) {
    return this.#places.has(label) ? `var(--class-${this.#places.get(label) % N_COLOURS})` : "var(--no-class)";
  }

  /** The SVG path of the class's shape. */
  shape(label, x, y, radius) {
    return SHAPES[(this.#places.get(label) ?? 0) % SHAPES.length](x, y, radius);
  }

  mark(label, x, y, radius) {
    return svg("path", { d: this.shape(label, x, y, radius), style: { fill: this.colour(label) } });
  }

  swatch(label) {
    return svg("svg.swatch", { viewBox: "-6 -6 12 12", "aria-hidden": "true" }, this.mark(label, 0, 0, 5));
  }

  /** The class's mark with its name, so that colour never stands alone. */
  chip(label) {
    return h(
      "span.chip",
      this.swatch(label),
      label === null ? h("i.muted", "no class") : h("span", { title: label }, label),
    );
  }

  legend(labels) {
    const chips = [...new Set(labels)].map((label) => this.chip(label));
    const rest = chips.splice(N_IN_LEGEND);
    return [h("div.legend", chips), folded(rest.length, h("div.legend", rest))];
  }
}
