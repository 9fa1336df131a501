// Confidences in equal bins from 0 to 1, stacked by class while each class has a colour of its own.

import { h } from "../dom.js";
import { compact, count, counted, sum } from "../format.js";
import { N_COLOURS } from "../palette.js";

/** A round, even number that is at least `n`. */
function ceiling(n) {
  const step = 2 * 10 ** Math.max(Math.floor(Math.log10(n / 2)), 0);
  return Math.ceil(n / step) * step;
}

/** `byClass` maps each class to its counts, of which at least one is not zero. */
export function histogram(byClass, palette) {
  const series = Object.entries(byClass);
  const totals = series[0][1].map((_, bin) => sum(series.map(([, counts]) => counts[bin])));
  const top = ceiling(Math.max(...totals));
  const isStacked = series.length <= N_COLOURS;
  const layers = isStacked
    ? series.map(([label, counts]) => [palette.colour(label), counts])
    : [["var(--neutral)", totals]];
  const range = (bin) => `${(100 * bin) / totals.length}% to ${(100 * (bin + 1)) / totals.length}%`;
  const column = (total, bin) =>
    h(
      "div",
      { title: `${range(bin)}: ${counted(total, "object")}` },
      layers.map(([colour, counts]) => h("span", { style: { "--share": counts[bin] / top, "--colour": colour } })),
    );
  const spoken = totals.flatMap((total, bin) => (total ? [`${range(bin)}: ${count(total)}`] : [])).join("; ");
  return [
    h(
      "div.histogram",
      { role: "img", "aria-label": `Objects by confidence. ${spoken}` },
      h(
        "div.y-axis",
        [top, top / 2, 0].map((n) => h("span", compact(n))),
      ),
      h("div.bins", totals.map(column)),
      h(
        "div.x-axis",
        [0, 25, 50, 75, 100].map((n) => h("span", `${n}%`)),
      ),
    ),
    isStacked && palette.legend(series.map(([label]) => label)),
  ];
}
