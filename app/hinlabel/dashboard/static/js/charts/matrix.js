// A confusion matrix as a table, shaded by each cell's share of its row.

import { h } from "../dom.js";
import { count, percent, sum } from "../format.js";
import { moveBars } from "./bars.js";

const MOST_CLASSES_AT_A_GLANCE = 8;

function matrixTable(labels, confusion, palette) {
  const predicted = confusion.some((row) => row.at(-1)) ? [...labels, null] : labels;
  const row = (label, place) => {
    const total = sum(confusion[place]) || 1;
    const cell = (other, column) => {
      const n = confusion[place][column];
      const title = `${label} as ${other ?? "no class"}: ${percent(n / total)}`;
      const shade = { "--share": n / total, "--colour": column === place ? "var(--accent)" : "var(--class-4)" };
      return h(n ? "td" : "td.muted", { title, style: shade }, count(n));
    };
    return h("tr", h("th", { scope: "row" }, palette.chip(label)), predicted.map(cell));
  };
  const head = h(
    "tr",
    h("td"),
    predicted.map((label) => h("th", { scope: "col" }, palette.chip(label))),
  );
  return h("div.scroller", { tabindex: 0 }, h("table.matrix", h("thead", head), h("tbody", labels.map(row))));
}

/** With many classes, the commonest mistakes come first and the table folds away. */
export function confusionMatrix({ by_class, confusion }, classes, palette) {
  // The rows are the run's classes, then any others by name. JavaScript would move keys such as "7" to the front.
  const labels = [...new Set([...classes, ...Object.keys(by_class).sort()])];
  const matrix = matrixTable(labels, confusion, palette);
  if (labels.length <= MOST_CLASSES_AT_A_GLANCE) return matrix;
  const mistakes = confusion
    .flatMap((row, place) => row.map((n, column) => [labels[place], labels[column] ?? null, n]))
    .filter(([truth, predicted, n]) => n > 0 && truth !== predicted)
    .sort((a, b) => b[2] - a[2]);
  return [
    mistakes.length > 0 && [h("h3", "Commonest mistakes, from true to predicted"), moveBars(mistakes, palette, 5)],
    h("details", h("summary", "The whole matrix"), matrix),
  ];
}
