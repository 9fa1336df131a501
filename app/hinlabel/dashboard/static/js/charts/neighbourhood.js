// An object in the middle, and its neighbours on both sides, marked by class.

import { svg } from "../dom.js";
import { figure, nameOf, shortened } from "../format.js";

const [WIDTH, ROW_HEIGHT, REACH] = [480, 34, 80];

export function neighbourhood(centre, neighbours, palette, hrefOf) {
  const sorted = neighbours.toSorted((a, b) => a.relation.localeCompare(b.relation));
  const nRight = Math.ceil(sorted.length / 2);
  const height = Math.max(nRight, 3) * ROW_HEIGHT + 20;
  const [cx, cy] = [WIDTH / 2, height / 2];
  const heaviest = Math.max(...sorted.map(({ weight }) => weight));
  const spoke = (item, place) => {
    const [side, row, nRows] = place < nRight ? [1, place, nRight] : [-1, place - nRight, sorted.length - nRight];
    const dy = (row - (nRows - 1) / 2) * ROW_HEIGHT;
    const [x, y] = [cx + side * REACH * (1 - 0.35 * (dy / cy) ** 2), cy + dy];
    const text = { x: x + side * 14, style: { "text-anchor": side > 0 ? "start" : "end" } };
    const line = { "stroke-width": 1 + (2 * item.weight) / heaviest, style: { stroke: palette.colour(item.label) } };
    return svg(
      "a",
      { href: hrefOf(item) },
      svg(
        "title",
        `${nameOf(item)}: ${item.label ?? "no class"}, by ${item.relation} with weight ${figure(item.weight)}`,
      ),
      svg("path.edge.faint", { d: `M${cx} ${cy}C${(cx + x) / 2} ${cy} ${(cx + x) / 2} ${y} ${x} ${y}`, ...line }),
      item.status === "known" && svg("circle.ring", { cx: x, cy: y, r: 11 }),
      palette.mark(item.label, x, y, 7),
      svg("text", { ...text, y: y - 6 }, shortened(nameOf(item), 18)),
      svg("text.small", { ...text, y: y + 8 }, shortened(item.type, 16)),
    );
  };
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${height}`,
    role: "group",
    "aria-label": `Neighbours of ${nameOf(centre)}`,
  };
  return [
    svg(
      "svg.figure",
      attributes,
      sorted.map(spoke),
      svg(centre.status === "known" ? "circle.ring" : "circle.pad", { cx, cy, r: 23 }),
      palette.mark(centre.label, cx, cy, 14),
    ),
    palette.legend([centre, ...sorted].map(({ label }) => label)),
  ];
}
