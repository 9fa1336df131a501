// Horizontal bars. They are a list of names and numbers, so a screen reader needs no other version.

import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { folded } from "../parts/layout.js";
import { ranked } from "../records.js";

const N_SHOWN = 10;

/** Each row is {name, value, text, colour?, note?}. A negative value is hatched, and a null one has no bar. */
export function bars(rows, { max, nShown = N_SHOWN } = {}) {
  const scale = max ?? (Math.max(...rows.map(({ value }) => Math.abs(value))) || 1);
  const track = (value, colour) => {
    const style = { "--share": Math.abs(value) / scale, "--colour": colour };
    return value === null ? h("span") : h("span.track", h(value < 0 ? "span.negative" : "span", { style }));
  };
  const bar = ({ name, value, text, colour = "var(--neutral)", note }) =>
    h("li", h("span.name", name), track(value, colour), h("span.value", text, note && h("small.muted", note)));
  const rest = rows.slice(nShown);
  return [h("ul.bars", rows.slice(0, nShown).map(bar)), folded(rest.length, h("ul.bars", rest.map(bar)))];
}

export function confidenceBars(confidences, palette, nShown) {
  const row = ([label, value]) => ({
    name: palette.chip(label),
    value,
    text: percent(value),
    colour: palette.colour(label),
  });
  return bars(ranked(confidences).map(row), { max: 1, nShown });
}

/** Counts of objects from one class to another, each as [from, to, n]. */
export function moveBars(moves, palette, nShown) {
  const row = ([from, to, n]) => ({
    name: h("span.move", palette.chip(from), "→", palette.chip(to)),
    value: n,
    text: count(n),
    colour: palette.colour(to),
  });
  return h("div.stack.roomy", bars(moves.map(row), { nShown }));
}
