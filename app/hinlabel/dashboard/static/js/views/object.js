// One object: its confidences, why it has them, and its neighbours.

import { get } from "../api.js";
import { bars, confidenceBars } from "../charts/bars.js";
import { neighbourhood } from "../charts/neighbourhood.js";
import { h } from "../dom.js";
import { counted, figure, nameOf, percent } from "../format.js";
import { action, field, form, suggesting } from "../parts/controls.js";
import { nextStep, staleNotice } from "../parts/guidance.js";
import { card, columns, heading, table } from "../parts/layout.js";
import { badge, objectLink } from "../parts/listing.js";
import { empty, lazy } from "../parts/states.js";
import { go } from "../router.js";
import { isClassification } from "../scope.js";
import { clusterName } from "./embedding.js";

const N_PARTS = 8;
const N_NEIGHBOURS = 14;

function labelForm(scope, id, label) {
  const save = async (value) => {
    await scope.setLabel(id, value);
    go(location.hash);
  };
  const input = suggesting({ name: "label", value: label, required: true }, scope.network.classes);
  const buttons = [h("button", "Set label"), label && action("Remove label", () => save(null), ".danger")];
  return form((values) => save(values.label.trim()), h("div.row", field("Known label", input), buttons));
}

function verdict(scope, item) {
  if (item?.vector) return h("p", `In ${clusterName(item.cluster)}, at ${item.vector.map(figure).join(", ")}.`);
  if (!item) return scope.run ? empty("The run has no result for this object") : nextStep(scope);
  return [
    h("div.row.middle.verdict", scope.palette.chip(item.label), badge(item.status)),
    item.confidences
      ? confidenceBars(item.confidences, scope.palette)
      : h("p.muted", "No path leads from it to a known label."),
  ];
}

async function neighbours(scope, item) {
  const { items, n_neighbours } = await scope.read("neighbours", { id: item.id, limit: N_NEIGHBOURS });
  if (!items.length) return empty("This object has no links");
  return [
    neighbourhood(item, items, scope.palette, (other) => scope.objectHref(other)),
    h("p.muted", `Showing ${items.length} of ${counted(n_neighbours, "neighbour")}.`),
  ];
}

async function explanation(scope, id) {
  const parts = await scope.read("explanations", { id, limit: N_PARTS });
  if (parts.explained_class === null) return empty("Nothing to explain", "No known label reaches this object.");
  const row = (name, { share }, colour) => ({ name, value: share, text: percent(share), colour });
  // A remainder gets no bar, as it would dwarf the parts that have names.
  const remainder = (name, { share }) => ({ name: h("i", name), value: null, text: percent(share) });
  const objectRow = (item) => {
    const name = h("span.chip", { title: item.label }, scope.palette.swatch(item.label), objectLink(scope, item));
    return row(name, item, scope.palette.colour(item.label));
  };
  const objects = ({ items, n_parts, rest }) => [
    ...items.toSorted((a, b) => b.share - a.share).map(objectRow),
    ...(n_parts > items.length ? [remainder(counted(n_parts - items.length, "other"), rest)] : []),
  ];
  const steps = parts.steps.map((part) => remainder(part.step.replaceAll("_", "-"), part));
  const own = () => (parts.own.share ? [remainder("the object itself", parts.own)] : []);
  const way = (title, rows) => h("div.stack", h("h3", title), bars(rows, { nShown: rows.length }));
  return [
    h(
      "p",
      "Its score for ",
      scope.palette.chip(parts.explained_class),
      ", taken apart in three ways. Each adds up to 100%.",
    ),
    h(
      "div.multiples.wide",
      way("By known label", [...objects(parts.labels), ...steps]),
      way("By neighbour", [...objects(parts.neighbours), ...own()]),
      way("By relation", [...parts.relations.map((part) => row(part.relation, part)), ...own()]),
    ),
  ];
}

function attributesCard(attributes) {
  const rows = Object.entries(attributes ?? {}).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return rows.length > 0 && card("Attributes", null, table(["Name", "Value"], rows));
}

export async function objectView(scope) {
  const { id } = scope.params;
  if (!id) throw new Error("The address names no object.");
  const [objects, results, labels] = await Promise.all([
    get([scope.name, "objects", scope.type], { id }),
    scope.isCovered ? scope.read("results", { id }) : { items: [] },
    scope.knownLabels([id]),
  ]);
  const [[stored], [item]] = [objects.items, results.items];
  if (!stored && !item) throw new Error(`There is no ${scope.type} with the id “${id}”.`);
  const isExplained = Boolean(item) && scope.isClassified;
  return [
    heading(nameOf(stored ?? item), (stored ?? item).name ? `${scope.type} · ${id}` : scope.type),
    scope.run && isClassification(scope.run) && staleNotice(scope),
    columns(
      h(
        "div.stack.loose",
        card("Class", null, verdict(scope, item)),
        card("Your label", "It counts from the next run on.", labelForm(scope, id, labels.get(id))),
      ),
      isExplained &&
        card(
          "Neighbourhood",
          "A ring marks a known label.",
          lazy(() => neighbours(scope, item)),
        ),
    ),
    isExplained &&
      card(
        "Why this class",
        null,
        lazy(() => explanation(scope, id)),
      ),
    attributesCard(stored?.attributes),
  ];
}
