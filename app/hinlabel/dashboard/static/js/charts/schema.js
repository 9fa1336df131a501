// A network's types as discs and its relations as curves between them.

import { svg } from "../dom.js";
import { compact, counted, shortened } from "../format.js";
import { lookUp } from "../records.js";

const WIDTH = 480;
const CENTRE = { x: WIDTH / 2, y: 0 };

const isLoop = (relation) => relation.source_type === relation.target_type;

/** Types go on a ring. One that takes part in every relation between types goes in the middle. */
function positions(types, relations) {
  const between = relations.filter((relation) => !isLoop(relation));
  const isHub = (type) => between.every((relation) => relation.source_type === type || relation.target_type === type);
  const hub = types.length === 1 || types.length > 3 ? types.find(isHub) : undefined;
  const ring = types.filter((type) => type !== hub);
  const start = ring.length % 2 ? -Math.PI / 2 : -Math.PI / 2 - Math.PI / ring.length;
  const onRing = (type, place) => {
    const angle = start + (2 * Math.PI * place) / ring.length;
    return [type, { x: CENTRE.x + 175 * Math.cos(angle), y: CENTRE.y + 160 * Math.sin(angle) }];
  };
  return new Map([[hub, CENTRE], ...ring.map(onRing)]);
}

/** The path of a relation and the place of its count. It is number `rank` of the `n` between these two ends. */
function curve(a, b, rank, n) {
  if (a === b) {
    const [side, r] = [a.x < CENTRE.x ? 1 : -1, 24 + 14 * rank];
    const [x, y] = [a.x + side * 0.6 * (30 + r), a.y - 0.8 * (30 + r)];
    return {
      d: `M${x - r} ${y}a${r} ${r} 0 1 1 ${2 * r} 0a${r} ${r} 0 1 1 ${-2 * r} 0`,
      x: x + side * 0.6 * r,
      y: y - 0.8 * r,
    };
  }
  const bend = (44 * (rank - (n - 1) / 2)) / Math.hypot(b.x - a.x, b.y - a.y);
  const [dx, dy] = [(a.y - b.y) * bend, (b.x - a.x) * bend];
  const [x, y] = [(a.x + b.x) / 2 + dx, (a.y + b.y) / 2 + dy];
  return { d: `M${a.x} ${a.y}Q${x + dx} ${y + dy} ${b.x} ${b.y}`, x, y };
}

function edges(relations, at) {
  const most = Math.max(1, ...relations.map(([, { n_links }]) => n_links));
  const ends = ({ source_type, target_type }) => [source_type, target_type].sort();
  return relations.map(([name, relation]) => {
    const parallel = relations
      .map(([, other]) => other)
      .filter((other) => ends(other).join("/") === ends(relation).join("/"));
    const { d, x, y } = curve(
      ...ends(relation).map((type) => at.get(type)),
      parallel.indexOf(relation),
      parallel.length,
    );
    return svg(
      "g",
      svg("title", `${name}: ${counted(relation.n_links, "link")}`),
      svg("path.edge", { d, "stroke-width": 1.5 + 6 * Math.sqrt(relation.n_links / most) }),
      svg("text.halo.small", { x, y }, compact(relation.n_links)),
    );
  });
}

export function schemaDiagram(network, hrefOf) {
  const types = Object.entries(network.types);
  const at = positions(Object.keys(network.types), Object.values(network.relations));
  const most = Math.max(1, ...Object.values(network.types));
  const disc = ([type, n]) => {
    const { x, y } = at.get(type);
    const nLabels = lookUp(network.labels, type) ?? 0;
    return svg(
      nLabels ? "a.type.labelled" : "a.type",
      { href: hrefOf(type) },
      svg("title", `${type}: ${counted(n, "object")}, ${counted(nLabels, "known label")}`),
      svg("circle", { cx: x, cy: y, r: (types.length > 8 ? 24 : 33) + 10 * Math.sqrt(n / most) }),
      svg("text.strong", { x, y: y - 7 }, shortened(type, 10)),
      svg("text.small", { x, y: y + 11 }, compact(n)),
    );
  };
  const heights = types.map(([type]) => at.get(type).y);
  const hasLoops = Object.values(network.relations).some(isLoop);
  const [top, bottom] = [Math.min(...heights) - (hasLoops ? 110 : 50), Math.max(...heights) + 50];
  const attributes = {
    viewBox: `0 ${top} ${WIDTH} ${bottom - top}`,
    role: "group",
    "aria-label": "Types and relations",
  };
  return svg("svg.figure", attributes, edges(Object.entries(network.relations), at), types.map(disc));
}
