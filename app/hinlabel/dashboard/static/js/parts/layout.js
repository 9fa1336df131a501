// The boxes that views are made of.

import { h } from "../dom.js";

export const heading = (title, subtitle, ...controls) =>
  h(
    "div.heading",
    h("div", h("h1", { tabindex: -1 }, title), subtitle && h("p.muted", subtitle)),
    h("div.row", controls),
  );

export const card = (title, hint, ...content) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), hint && h("p.muted", hint)), content);

/** The `n` items that a long list hides at first. */
export const folded = (n, content) => n > 0 && h("details", h("summary", `${n} more`), content);

export const columns = (...cards) => h("div.columns", cards);

/** Headline figures, each as [name, value, note]. */
export const tiles = (...figures) =>
  h(
    "dl.tiles",
    figures
      .filter(Boolean)
      .map(([name, value, note]) => h("div", h("dt", name), h("dd", value), note && h("dd.muted", note))),
  );

export const tableRow = (cells) =>
  h(
    "tr",
    cells.map((cell) => h("td", [cell])),
  );

export const table = (names, rows) =>
  h(
    "div.scroller",
    h(
      "table.rows",
      h(
        "thead",
        h(
          "tr",
          names.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h("tbody", rows.map(tableRow)),
    ),
  );
