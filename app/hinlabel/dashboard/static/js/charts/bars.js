// Horizontal bars. They are a list of names and numbers, so a screen reader needs no other version.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { ranked } from "../records.js";

const N_SHOWN = 10;

/** Each row is {name, value, text, colour?, note?}. A negative value is hatched. Rows past `nShown` fold away. */
export function bars(rows, { max, nShown = N_SHOWN } = {}) {
  const scale = max ?? (Math.max(...rows.map(({ value }) => Math.abs(value))) || 1);
  const bar = ({ name, value, text, colour, note }) =>
    h(
      "li",
      h("span.name", name),
      h("span.track", h(value < 0 ? "span.negative" : "span", { style: { "--share": Math.abs(value) / scale, "--colour": colour ?? "var(--neutral)" } })),
      h("span.value", text, note && h("small.muted", note)),
    );
  const rest = rows.slice(nShown);
  return [
    h("ul.bars", rows.slice(0, nShown).map(bar)),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), h("ul.bars", rest.map(bar))),
  ];
}

export function confidenceBars(confidences, palette, nShown) {
  const row = ([label, value]) => ({ name: palette.chip(label), value, text: percent(value), colour: palette.colour(label) });
  return bars(ranked(confidences).map(row), { max: 1, nShown });
}
