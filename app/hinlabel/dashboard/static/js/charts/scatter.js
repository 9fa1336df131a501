// A scatter plot. Each group is one SVG path, so that ten thousand points stay light.

import { h, svg } from "../dom.js";
import { figure, nameOf } from "../format.js";

const [WIDTH, HEIGHT] = [560, 420];
const MARGIN = { left: 78, right: 28, top: 14, bottom: 46 };
const N_TICKS = 5;
const HOVER_DISTANCE = 14;

/** A linear map of the values onto [from, to], with round ticks. */
function axis(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = high - low > 1e-9 * Math.abs(high) ? high - low : 1;
  const unit = 10 ** Math.floor(Math.log10(span / N_TICKS));
  const step = unit * [1, 2, 5, 10].find((factor) => span / (unit * factor) <= N_TICKS + 0.5);
  const first = Math.ceil(low / step) + 0;
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
  return { ticks, place: (value) => from + (to - from) * (0.03 + (0.94 * (value - low)) / span) };
}

function frame(x, y, [xName, yName]) {
  const [bottom, right] = [HEIGHT - MARGIN.bottom, WIDTH - MARGIN.right];
  return [
    x.ticks.map((tick) => [
      svg("path.grid", { d: `M${x.place(tick)} ${MARGIN.top}V${bottom}` }),
      svg("text.small", { x: x.place(tick), y: bottom + 13 }, figure(tick)),
    ]),
    y.ticks.map((tick) => [
      svg("path.grid", { d: `M${MARGIN.left} ${y.place(tick)}H${right}` }),
      svg("text.small", { x: MARGIN.left - 6, y: y.place(tick), style: { "text-anchor": "end" } }, figure(tick)),
    ]),
    svg("text", { x: (MARGIN.left + right) / 2, y: HEIGHT - 10 }, xName),
    svg("text", { transform: `translate(9 ${bottom / 2}) rotate(-90)` }, yName),
  ];
}

/** Each point is an object with `x`, `y` and `group`. A click on one calls `onOpen` with it. */
export function scatter(points, axisNames, palette, onOpen) {
  const x = axis(
    points.map((point) => point.x),
    MARGIN.left,
    WIDTH - MARGIN.right,
  );
  const y = axis(
    points.map((point) => point.y),
    HEIGHT - MARGIN.bottom,
    MARGIN.top,
  );
  const placed = points.map((point) => ({ ...point, x: x.place(point.x), y: y.place(point.y) }));
  const radius = points.length > 1000 ? 2 : 4;
  const groups = Map.groupBy(placed, (point) => point.group);
  const cloud = ([group, members]) =>
    svg("path.cloud", {
      d: members.map((p) => palette.shape(group, p.x, p.y, radius)).join(""),
      style: { fill: palette.colour(group) },
    });
  const ring = svg("circle.ring.hollow", { r: 0 });
  const caption = h("p.muted", "Point at an object to see its name.");

  function nearest(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(point.x - at.x, point.y - at.y);
    return [placed.reduce((a, b) => (distance(b) < distance(a) ? b : a))].filter(
      (point) => distance(point) < HOVER_DISTANCE,
    );
  }

  function highlight(point) {
    for (const [name, value] of [
      ["cx", point.x],
      ["cy", point.y],
      ["r", 7],
    ])
      ring.setAttribute(name, value);
    caption.textContent = `${nameOf(point)}, in ${point.group}`;
  }

  const plot = svg(
    "svg.figure.plot",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": `Scatter plot of ${points.length} objects in ${groups.size} clusters`,
      onpointermove: (event) => nearest(event).forEach(highlight),
      onclick: (event) => nearest(event).forEach(onOpen),
    },
    frame(x, y, axisNames),
    [...groups].map(cloud),
    ring,
  );
  return [plot, palette.legend([...groups.keys()].sort()), caption];
}
