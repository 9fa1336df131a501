// A confusion matrix as a table, shaded by each cell's share of its row.

import { h } from "../dom.js";
import { count, percent, sum } from "../format.js";

export function confusionMatrix({ by_class, confusion }, palette) {
  const labels = classOrder(by_class);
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
  const head = h("tr", h("td"), predicted.map((label) => h("th", { scope: "col", title: label }, palette.chip(label))));
  return h("div.scroller", { tabindex: 0 }, h("table.matrix", h("thead", head), h("tbody", labels.map(row))));
}
