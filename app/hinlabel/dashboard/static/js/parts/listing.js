// Tables of objects.

import { h } from "../dom.js";
import { nameOf, percent } from "../format.js";
import { moreButton } from "./controls.js";
import { table, tableRow } from "./layout.js";

export const objectLink = (scope, item) => h("a", { href: scope.objectHref(item), title: nameOf(item) }, nameOf(item));

export const badge = (status) => h(`span.badge.${status}`, status);

export const confidenceCell = (scope, { label, confidence }) =>
  h(
    "span.gauge",
    h("span", { style: { "--share": confidence ?? 0, "--colour": scope.palette.colour(label) } }),
    percent(confidence),
  );

/** A table that starts with `page`, and grows by `fetchPage(cursor)`. `columns` maps each title to a cell maker. */
export function pagedTable(page, fetchPage, columns) {
  const cells = (item) => Object.values(columns).map((cell) => cell(item));
  const shown = table(Object.keys(columns), page.items.map(cells));
  const append = ({ items }) => shown.querySelector("tbody").append(...items.map(cells).map(tableRow));
  return [shown, moreButton(page, fetchPage, append)];
}
