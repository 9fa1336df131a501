// Says what is missing before a view can be shown, and leads to the next step.

import { h } from "../dom.js";
import { action } from "./controls.js";
import { empty, notice } from "./states.js";

export function nextStep(scope) {
  const link = (view, text) => h("a.button.primary", { href: scope.href(view, { run: null }) }, text);
  if (!scope.type) return empty("This network is empty", "It needs some links first.", link("network", "Add files"));
  if (!scope.network.classes.length) {
    return empty(
      "No labels yet",
      "Give one object of each class its label. A run finds the rest.",
      link("label", "Add the first labels"),
    );
  }
  return empty(
    "No result yet",
    "A run gives every object a class.",
    action("Start a run", () => scope.startRun({}), ".primary"),
  );
}

export const staleNotice = (scope) =>
  scope.run.network_version < scope.network.version &&
  notice(
    h("span", "The network has changed since this run."),
    action("Rerun", () => scope.rerun()),
  );
