// The objects whose class differs between two runs.

import { get } from "../api.js";
import { moveBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { runPicker, typePicker } from "../parts/controls.js";
import { nextStep } from "../parts/guidance.js";
import { card, heading, tiles } from "../parts/layout.js";
import { badge, confidenceCell, objectLink, pagedTable } from "../parts/listing.js";
import { empty, lazy } from "../parts/states.js";
import { isClassification } from "../scope.js";

function accuracyTile(run, earlier) {
  const [now, before] = [run, earlier].map(({ diagnostics }) => diagnostics.accuracy);
  return (
    now?.n_objects > 0 &&
    before?.n_objects > 0 && ["Estimated accuracy", percent(now.value), `was ${percent(before.value)}`]
  );
}

async function comparison(scope, earlier) {
  const fetchPage = (cursor) => scope.read("changes", { since: earlier.id, cursor, limit: 25 });
  const page = await fetchPage();
  const moves = page.transitions.map((move) => [move.previous_label, move.label, move.n_objects]);
  const columns = {
    Object: (item) => objectLink(scope, item),
    Was: (item) => scope.palette.chip(item.previous_label),
    Now: (item) => scope.palette.chip(item.label),
    Confidence: (item) => confidenceCell(scope, item),
    Status: (item) => badge(item.status),
  };
  return h(
    "div.stack.loose",
    tiles(
      ["Changed class", count(page.n_changed)],
      ["New objects", count(page.n_added)],
      ["Removed objects", count(page.n_removed)],
      accuracyTile(scope.run, earlier),
    ),
    page.n_changed
      ? [
          card("From class to class", null, moveBars(moves, scope.palette)),
          card("Changed objects", null, pagedTable(page, fetchPage, columns)),
        ]
      : empty("No object of this type changed its class"),
  );
}

export async function changesView(scope) {
  const { run, params } = scope;
  const runs = scope.runs.filter(isClassification);
  if (!runs.length) return [heading("Changes"), nextStep(scope)];
  if (!run || !isClassification(run)) {
    return [
      heading("Changes"),
      empty(
        "This run gave no classes",
        null,
        h("a.button", { href: scope.href("changes", { run: null }) }, "Show the newest that did"),
      ),
    ];
  }
  const labelMore = h("a.button.primary", { href: scope.href("label", { run: null }) }, "Label more");
  const earlier = params.since
    ? await get([scope.name, "runs", params.since])
    : runs.find((other) => new Date(other.created_at) < new Date(run.created_at));
  if (!earlier)
    return [heading("Changes"), empty("No earlier run to compare with", "Add some labels and rerun.", labelMore)];
  const since = runPicker(scope, runs, { name: "Since", parameter: "since", chosen: earlier });
  return [
    heading("Changes", null, typePicker(scope), since, runPicker(scope, runs), labelMore),
    lazy(() => comparison(scope, earlier)),
  ];
}
