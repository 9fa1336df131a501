// A spectral run's result: the embedding and the clusters.

import { bars } from "../charts/bars.js";
import { scatter } from "../charts/scatter.js";
import { h } from "../dom.js";
import { count, figure } from "../format.js";
import { Palette } from "../palette.js";
import { card, columns, tiles } from "../parts/layout.js";
import { empty, lazy } from "../parts/states.js";
import { go } from "../router.js";

const MOST_POINTS = 10_000;

export const clusterName = (cluster) => `cluster ${cluster}`;
export const clusterPalette = (scope) => new Palette(scope.counts.clusters.map((_, cluster) => clusterName(cluster)));

async function plot(scope, palette) {
  const { items, next_cursor } = await scope.read("results", { limit: MOST_POINTS });
  if (!items.length) return empty("This type has no objects");
  const isFlat = items[0].vector.length === 1;
  const points = items
    .toSorted((a, b) => a.vector[0] - b.vector[0])
    .map((item, rank) => ({
      ...item,
      x: item.vector[0],
      y: isFlat ? rank + 1 : item.vector[1],
      group: clusterName(item.cluster),
    }));
  return [
    scatter(points, ["f₂", isFlat ? "rank" : "f₃"], palette, (item) => go(scope.objectHref(item))),
    next_cursor && h("p.muted", `Only the first ${count(MOST_POINTS)} objects are drawn.`),
  ];
}

export function embedding(scope) {
  const { eigenvalues, n_components, cut } = scope.run.diagnostics;
  const palette = clusterPalette(scope);
  const size = (value, cluster) => ({
    name: h(
      "a.plain",
      { href: scope.href("objects", { run: scope.run.id, type: scope.type, cluster }) },
      palette.chip(clusterName(cluster)),
    ),
    value,
    text: count(value),
    colour: palette.colour(clusterName(cluster)),
  });
  const spectrum = eigenvalues.map((value, place) => ({
    name: h("span", "λ", h("sub", place + 2)),
    value,
    text: figure(value),
  }));
  return [
    tiles(
      ["Clusters", count(scope.counts.clusters.length)],
      ["Components", count(n_components)],
      ["Weight of the cut", count(cut)],
    ),
    columns(
      card(
        "Embedding",
        "Objects that are well linked lie close together.",
        lazy(() => plot(scope, palette)),
      ),
      h(
        "div.stack.loose",
        card("Cluster sizes", null, bars(scope.counts.clusters.map(size))),
        card("Eigenvalues", null, bars(spectrum)),
      ),
    ),
  ];
}
