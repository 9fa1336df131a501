// The confusion matrix of a run, from cross-validation or from a file of true labels.

import { upload } from "../api.js";
import { confusionMatrix } from "../charts/matrix.js";
import { fill, h } from "../dom.js";
import { mediaTypeOf } from "../files.js";
import { counted, percent } from "../format.js";
import { lookUp } from "../records.js";
import { action } from "./controls.js";
import { card } from "./layout.js";
import { attempt, empty } from "./states.js";

export const interval = ({ low, high }) => `95% interval ${percent(low)} to ${percent(high)}`;

function figuresOf(scope, figures, source) {
  const { accuracy, n_missing } = figures;
  const missing = n_missing ? ` ${counted(n_missing, "unknown id")} counted as wrong.` : "";
  const verdict = `${percent(accuracy.value)} of ${counted(accuracy.n_objects, "object")} right, ${source}.${missing}`;
  return [confusionMatrix(figures, scope.run.diagnostics.classes, scope.palette), h("p.muted", verdict)];
}

function crossValidation(scope) {
  const { evaluation } = scope.run.diagnostics;
  const ofType = lookUp(evaluation?.by_type, scope.type);
  if (evaluation)
    return figuresOf(scope, ofType ?? evaluation, `in cross-validation${ofType ? "" : " on other types"}`);
  const start = action("Run with cross-validation", () => scope.startRun({ ...scope.options, folds: 5 }));
  return empty("Not measured", "Hide some known labels and predict them, or bring true labels.", start);
}

export function confusionCard(scope) {
  const box = h("div.stack", crossValidation(scope));
  const compare = async () => {
    const [file] = input.files;
    input.value = "";
    fill(
      box,
      figuresOf(scope, await upload(scope.path("evaluations"), {}, file, mediaTypeOf(file)), `by ${file.name}`),
    );
  };
  const input = h("input.unseen", { type: "file", onchange: () => attempt(button, compare) });
  const button = h("label.button", input, "Compare with a file of true labels");
  return card("Confusion matrix", "Rows are true classes; columns are predicted ones.", box, h("div.row", button));
}
