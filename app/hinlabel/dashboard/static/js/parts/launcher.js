// The form that starts a run.

import { fill, h } from "../dom.js";
import { sum } from "../format.js";
import { checkbox, field, form, select } from "./controls.js";

const METHODS = new Map([
  ["auto", "Learns how much each relation counts, and estimates its own accuracy. Start here."],
  ["gnetmine", "Spreads labels over all types, with the relation weights that you give."],
  ["harmonic", "Gives each object the mean of its neighbours' scores, over the merged relations."],
  ["poisson", "Treats labels as sources, over the merged relations. Suits very few labels."],
  ["heat_kernel", "Lets labels diffuse over the merged relations for a limited time."],
  ["spectral", "Needs no labels: embeds the objects and cuts them into clusters."],
]);
const N_FOLDS = 5;
// Cross-validation starts out ticked where it is both meaningful and quick.
const FEWEST_LABELS_PER_CLASS = 10;
const MOST_LINKS = 1_000_000;

const number = (name, attributes) => h("input", { type: "number", name, step: "any", min: 0, ...attributes });

function classifierFields(network) {
  const checked =
    sum(Object.values(network.labels)) >= FEWEST_LABELS_PER_CLASS * Math.max(network.classes.length, 1) &&
    sum(Object.values(network.relations).map((relation) => relation.n_links)) <= MOST_LINKS;
  return checkbox("Cross-validate, for a confusion matrix", { name: "folds", checked });
}

const spectralFields = () =>
  h(
    "div.row",
    field("Clusters", number("n_clusters", { min: 2, step: 1, value: 2, required: true })),
    field("Vectors", number("n_vectors", { min: 1, step: 1, value: 2, required: true })),
  );

function optionsFrom({ method, folds, decision, n_clusters, n_vectors }, weights) {
  const given = weights.filter(([, input]) => input.value !== "").map(([name, input]) => [name, Number(input.value)]);
  const shared = { method, relation_weights: Object.fromEntries(given) };
  if (method === "spectral") return { ...shared, n_clusters: Number(n_clusters), n_vectors: Number(n_vectors) };
  return { ...shared, decision, folds: folds ? N_FOLDS : null };
}

export function launcher(scope) {
  const weights = Object.keys(scope.network.relations).map((name) => [name, number(null, { placeholder: "default" })]);
  const rules = [
    ["auto", "Automatic"],
    ["argmax", "Highest score"],
    ["class_mass", "Class mass"],
  ];
  const decision = field("From scores to a label", select({ name: "decision" }, rules));
  const details = h("div.stack");
  const showMethod = () => {
    decision.hidden = method.value === "spectral";
    fill(
      details,
      h("p.muted", METHODS.get(method.value)),
      decision.hidden ? spectralFields() : classifierFields(scope.network),
    );
  };
  const method = select({ name: "method", onchange: showMethod }, [...METHODS.keys()]);
  showMethod();
  return form(
    (values) => scope.startRun(optionsFrom(values, weights)),
    field("Method", method),
    details,
    h(
      "details",
      h("summary", "More options"),
      h(
        "div.row",
        weights.map(([name, input]) => field(`Weight of ${name}`, input)),
        decision,
      ),
    ),
    h("div.row", h("button.primary", "Start run")),
  );
}
