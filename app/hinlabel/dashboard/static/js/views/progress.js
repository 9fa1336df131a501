// Watches a run, and moves on to its result.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { action } from "../parts/controls.js";
import { nextStep } from "../parts/guidance.js";
import { card, heading } from "../parts/layout.js";
import { empty, failure, lazy } from "../parts/states.js";
import { hasResult } from "../scope.js";

const POLL_SECONDS = 1;

const isOpen = (run) => ["queued", "running"].includes(run.status);

export function progressView(scope) {
  if (!scope.run) return [heading("Run"), nextStep(scope)];
  const path = [scope.name, "runs", scope.run.id];
  const status = h("p", { role: "status" });
  const bar = h("progress", { "aria-label": "Progress of the run" });
  const working = h(
    "div.stack",
    status,
    bar,
    h(
      "div.row",
      action("Cancel run", () => post([...path, "cancel"])),
    ),
  );

  async function watch() {
    let run = scope.run;
    while (isOpen(run) && !scope.signal.aborted) {
      status.textContent =
        run.status === "queued" ? "Waiting for a worker…" : `Running: ${Math.floor(100 * run.progress)}%`;
      bar.value = run.progress;
      run = await get(path, { wait: POLL_SECONDS });
    }
    if (scope.signal.aborted) return null;
    working.remove();
    const { since, type } = scope.params;
    if (hasResult(run)) {
      const kept = Object.hasOwn(run.diagnostics.types, type) ? type : null;
      return location.replace(scope.href(since ? "changes" : "results", { since, type: kept }));
    }
    const back = h("a.button", { href: scope.href("runs", { run: null }) }, "Back to the runs");
    return [
      run.error && failure(new Error(run.error.detail)),
      empty(run.error ? "The run failed" : "The run was cancelled", null, back),
    ];
  }

  const outcome = lazy(watch);
  outcome.classList.add("silent");
  return [
    heading(`Run of ${scope.run.parameters.method}`, "It goes on if you leave this page."),
    card("Progress", null, working, outcome),
  ];
}
