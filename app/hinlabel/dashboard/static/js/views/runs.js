// A network's runs, and the form for another.

import { get, remove } from "../api.js";
import { h } from "../dom.js";
import { moment, percent } from "../format.js";
import { action } from "../parts/controls.js";
import { launcher } from "../parts/launcher.js";
import { card, heading } from "../parts/layout.js";
import { badge, pagedTable } from "../parts/listing.js";
import { empty, lazy } from "../parts/states.js";
import { go } from "../router.js";
import { hasResult } from "../scope.js";

async function history(scope) {
  const erase = async (run) => {
    if (!confirm("Delete this run and its results?")) return;
    await remove([scope.name, "runs", run.id]);
    go(scope.href("runs", { run: null }));
  };
  const fetchPage = (cursor) => get([scope.name, "runs"], { cursor, limit: 20 });
  const page = await fetchPage();
  if (!page.items.length) return empty("No runs yet");
  return pagedTable(page, fetchPage, {
    Started: (run) =>
      h("a", { href: scope.href(hasResult(run) ? "results" : "progress", { run: run.id }) }, moment(run.created_at)),
    Id: (run) => run.id,
    Method: (run) => run.parameters.method,
    Status: (run) => badge(run.status),
    Version: (run) => run.network_version,
    "Estimated accuracy": ({ diagnostics }) =>
      percent((diagnostics?.accuracy ?? diagnostics?.evaluation?.accuracy)?.value ?? null),
    Actions: (run) => action("Delete", () => erase(run), ".quiet.danger"),
  });
}

export const runsView = (scope) => [
  heading("Runs", "A run applies one method to one version of the network. Its result never changes."),
  card("Start a run", null, launcher(scope)),
  card(
    "History",
    null,
    lazy(() => history(scope)),
  ),
];
