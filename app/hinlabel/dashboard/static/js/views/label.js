// Label the objects that help most, or any that a search finds, and run again.

import { get } from "../api.js";
import { confidenceBars } from "../charts/bars.js";
import { h } from "../dom.js";
import { nameOf, percent, shortened } from "../format.js";
import { action, field, form, typePicker } from "../parts/controls.js";
import { Desk } from "../parts/desk.js";
import { nextStep } from "../parts/guidance.js";
import { card, heading, table } from "../parts/layout.js";
import { objectLink } from "../parts/listing.js";
import { empty, lazy } from "../parts/states.js";

const BATCH_SIZE = 10;
const N_HINTS = 8;
const REASONS = new Map([
  ["unreached", "No label reaches it or anything that it is linked to."],
  ["informative", "The run's guess:"],
]);

async function batch(scope, q) {
  if (scope.isClassified && !q) return (await scope.read("suggestions", { limit: BATCH_SIZE })).items;
  return (await get([scope.name, "objects", scope.type], { q, limit: BATCH_SIZE })).items;
}

async function hints(scope, id) {
  const { items } = await scope.read("neighbours", { id, limit: N_HINTS });
  const hint = (item) =>
    h(
      "span.chip.tag",
      { title: `${item.type}: ${item.label ?? "no class"}` },
      scope.palette.swatch(item.label),
      shortened(nameOf(item), 60),
    );
  return h("div.legend", items.length ? [h("span.muted", "Linked to"), items.map(hint)] : []);
}

const describe = (scope, item) =>
  item.reason && [
    h("p.muted", REASONS.get(item.reason)),
    item.confidences && confidenceBars(item.confidences, scope.palette, 4),
    lazy(() => hints(scope, item.id)),
  ];

async function contradictions(scope) {
  const { items } = await scope.read("contradictions");
  const known = await scope.knownLabels(items.slice(0, BATCH_SIZE).map(({ id }) => id));
  const row = (item) => {
    const accept = action("Accept", async () => {
      await scope.setLabel(item.id, item.suggested_label);
      accept.replaceWith("Changed");
    });
    return [
      objectLink(scope, item),
      scope.palette.chip(item.label),
      scope.palette.chip(item.suggested_label),
      percent(item.suggested_confidence),
      accept,
    ];
  };
  const rows = items.filter(({ id, label }) => known.get(id) === label).map(row);
  return rows.length
    ? table(["Object", "Known label", "The network says", "Confidence", "Actions"], rows)
    : empty("No known label is in doubt");
}

function listenForKeys(commandFor, signal) {
  const onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input, select, dialog"))
      return;
    const command = commandFor(event.key.toLowerCase());
    if (!command) return;
    event.preventDefault();
    command();
  };
  document.addEventListener("keydown", onKey, { signal });
}

export async function labelView(scope) {
  if (!scope.type) return [heading("Label"), nextStep(scope)];
  const input = h("input", { type: "search", name: "q", placeholder: "Name or id" });
  const find = async ({ q }) => {
    await desk.load(await batch(scope, q));
    document.activeElement.blur();
  };
  const desk = new Desk(
    scope,
    (item) => describe(scope, item),
    form(find, h("div.row", field("Find other objects", input), h("button", "Find"))),
  );
  await desk.load(await batch(scope));
  const runAgain = async () => {
    if (!(await desk.saved()))
      throw new Error("Some labels are not saved. Try them again, or reload the page to go on without them.");
    await scope.rerun();
  };
  const rerun = action([h("kbd", "R"), scope.isClassified ? "Rerun" : "Run"], runAgain, ".primary");
  listenForKeys((key) => (key === "r" ? () => rerun.click() : desk.command(key)), scope.signal);
  const subtitle = scope.isClassified
    ? "The objects whose labels would help most. Press a class's number."
    : "Label an object or two of each class, then run. After that, you get suggestions.";
  return [
    heading("Label", subtitle, typePicker(scope), rerun),
    desk.element,
    scope.isClassified &&
      card(
        "Labels in doubt",
        "Known labels that the rest of the network speaks against.",
        lazy(() => contradictions(scope)),
      ),
  ];
}
