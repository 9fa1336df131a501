// A run's result for one type, as charts.

import { bars } from "../charts/bars.js";
import { histogram } from "../charts/histogram.js";
import { h } from "../dom.js";
import { count, figure, percent, sum } from "../format.js";
import { confusionCard, interval } from "../parts/accuracy.js";
import { runPicker, typePicker } from "../parts/controls.js";
import { nextStep, staleNotice } from "../parts/guidance.js";
import { card, columns, folded, heading, tiles } from "../parts/layout.js";
import { objectLink } from "../parts/listing.js";
import { empty, lazy, notice } from "../parts/states.js";
import { lookUp, ranked } from "../records.js";
import { hasResult, isSpectral } from "../scope.js";
import { embedding } from "./embedding.js";
import { progressView } from "./progress.js";

const N_TOP = 5;
const N_CLASSES_SHOWN = 8;

function headlines({ counts, run, type }) {
  const { known = 0, predicted = 0, tied = 0, unreached = 0 } = counts.statuses;
  const accuracy = run.diagnostics.accuracy ?? run.diagnostics.evaluation?.accuracy;
  const labelled = Object.entries(run.diagnostics.types).flatMap(([name, { statuses }]) =>
    statuses.known ? [name] : [],
  );
  return tiles(
    ["Predicted", count(predicted), `of ${count(known + predicted + tied + unreached)} of type ${type}`],
    ["Known", count(known), "labels that the run was given"],
    ["Without a class", count(tied + unreached), `${count(unreached)} unreached, ${count(tied)} tied`],
    accuracy?.n_objects > 0 && [
      `Estimated accuracy for ${labelled.join(", ")}`,
      percent(accuracy.value),
      interval(accuracy),
    ],
  );
}

function classSizes(scope) {
  const total = sum(Object.values(scope.counts.statuses)) || 1;
  const row = ([label, value]) => ({
    name: h("a.plain", { href: scope.href("objects", { type: scope.type, label }) }, scope.palette.chip(label)),
    value,
    text: count(value),
    note: percent(value / total),
    colour: scope.palette.colour(label),
  });
  return card("Class sizes", "Known and predicted objects.", bars(ranked(scope.counts.classes).map(row)));
}

async function confidence(scope) {
  const summary = await scope.read("summaries");
  return summary.statuses.predicted
    ? histogram(summary.histogram, scope.palette)
    : empty("No object of this type was predicted");
}

function relationWeights({ run }) {
  const learned = run.diagnostics.settings;
  const weights = ranked(learned?.relation_weights ?? run.parameters.relation_weights);
  const row = ([name, value]) => {
    const worth = lookUp(learned?.relation_worths, name);
    return { name, value, text: figure(value), note: worth !== undefined && `worth ${worth.toFixed(2)}` };
  };
  const hint = learned ? "A worth of 0 is noise; at 1, linked objects always share a class." : "As given to this run.";
  const chart = weights.length
    ? bars(weights.map(row))
    : empty("All relations count alike", "The method auto learns a weight for each.");
  return card(learned ? "Learned relation weights" : "Relation weights", hint, chart);
}

async function topObjects(scope) {
  const labels = scope.run.diagnostics.classes;
  const { items } = await scope.read("top", { limit: Math.min(N_TOP * labels.length, 10_000) });
  const byClass = Map.groupBy(items, (item) => item.label);
  const list = (label) => {
    const colour = scope.palette.colour(label);
    const row = (item) => ({
      name: objectLink(scope, item),
      value: item.typicality,
      text: figure(item.typicality),
      colour,
    });
    return h("div.stack", h("h3", scope.palette.chip(label)), bars(byClass.get(label).slice(0, N_TOP).map(row)));
  };
  if (!items.length) return empty("No object of this type has a class");
  const lists = labels.filter((label) => byClass.has(label)).map(list);
  const rest = lists.splice(N_CLASSES_SHOWN);
  return [h("div.multiples.roomy", lists), folded(rest.length, h("div.multiples.roomy", rest))];
}

const classification = (scope) => [
  headlines(scope),
  columns(classSizes(scope), relationWeights(scope)),
  columns(
    card(
      "Confidence",
      "Predicted objects, by the confidence of their class.",
      lazy(() => confidence(scope)),
    ),
    confusionCard(scope),
  ),
  card(
    "Top objects",
    "The most typical of each class.",
    lazy(() => topObjects(scope)),
  ),
];

export function resultsView(scope) {
  const { run } = scope;
  if (!run) return [heading("Results"), nextStep(scope)];
  if (!hasResult(run)) return progressView(scope);
  const subtitle = `${run.parameters.method} on version ${run.network_version} of the network`;
  const charts = isSpectral(run) ? embedding : classification;
  return [
    heading("Results", subtitle, typePicker(scope), runPicker(scope, scope.runs.filter(hasResult))),
    !isSpectral(run) && staleNotice(scope),
    run.warnings.map((warning) => notice(warning)),
    scope.isCovered
      ? charts(scope)
      : empty(`This run has no result for ${scope.type}`, `It covers ${scope.runTypes.join(", ")}.`),
  ];
}
