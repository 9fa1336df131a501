// Shows the view that the URL names.

import { fill, h } from "./dom.js";
import { heading } from "./parts/layout.js";
import { failure, loading } from "./parts/states.js";
import { currentRoute, href } from "./router.js";
import { Scope } from "./scope.js";
import { changesView } from "./views/changes.js";
import { homeView } from "./views/home.js";
import { labelView } from "./views/label.js";
import { networkView } from "./views/network.js";
import { objectView } from "./views/object.js";
import { objectsView } from "./views/objects.js";
import { progressView } from "./views/progress.js";
import { resultsView } from "./views/results.js";
import { runsView } from "./views/runs.js";

const VIEWS = new Map([
  ["network", { show: networkView, tab: "Network" }],
  ["results", { show: resultsView, tab: "Results" }],
  ["objects", { show: objectsView, tab: "Objects" }],
  ["label", { show: labelView, tab: "Label" }],
  ["changes", { show: changesView, tab: "Changes" }],
  ["runs", { show: runsView, tab: "Runs" }],
  ["object", { show: objectView, below: "objects" }],
  ["progress", { show: progressView, below: "runs" }],
]);

const main = document.getElementById("view");
let leaving = new AbortController();

function showTabs({ network, view, params }) {
  const current = VIEWS.get(view)?.below ?? view;
  // Labelling always goes on from the newest run.
  const kept = (name) => ({ run: view === "progress" || name === "label" ? null : params.run, type: params.type });
  const link = ([name, { tab }]) =>
    tab && h("a", { href: href(network, name, kept(name)), "aria-current": name === current && "page" }, tab);
  fill(document.getElementById("place"), network);
  fill(document.getElementById("tabs"), network ? [...VIEWS].map(link) : []);
}

async function build(signal) {
  const route = currentRoute();
  showTabs(route);
  if (!route.network) return homeView();
  if (!VIEWS.has(route.view)) throw new Error(`The dashboard has no view called “${route.view}”.`);
  return VIEWS.get(route.view).show(await Scope.load(route, signal));
}

async function render() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const focusedId = document.activeElement?.id;
  fill(main, loading());
  const content = await build(signal).catch((error) => [
    heading("This view cannot be shown"),
    failure(error, render),
    h("a", { href: "#/" }, "All networks"),
  ]);
  if (signal.aborted) return;
  const title = fill(main, content).querySelector("h1");
  document.title = `${title.textContent} · hinlabel`;
  // A picker keeps the focus across the change that it caused. Otherwise screen readers start at the new heading.
  (document.getElementById(focusedId) ?? title).focus({ preventScroll: true });
}

addEventListener("hashchange", render);
// A file that misses the drop zone would replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
render();
