// Search, filter and download the objects of a type.

import { download, get } from "../api.js";
import { h } from "../dom.js";
import { figure } from "../format.js";
import { action, field, runPicker, select, typePicker } from "../parts/controls.js";
import { nextStep } from "../parts/guidance.js";
import { heading } from "../parts/layout.js";
import { badge, confidenceCell, objectLink, pagedTable } from "../parts/listing.js";
import { empty, lazy } from "../parts/states.js";
import { hasResult } from "../scope.js";
import { clusterName, clusterPalette } from "./embedding.js";

const PAGE_ITEMS = 50;
const TYPING_PAUSE_MS = 200;

const filter = (scope, text, name, choices) =>
  field(text, select({ name }, [["", "Any"], ...choices], scope.params[name]));

const classified = (scope) => ({
  path: scope.path("results"),
  filters: [
    filter(scope, "Class", "label", scope.run.diagnostics.classes),
    filter(scope, "Status", "status", ["known", "predicted", "tied", "unreached"]),
    filter(
      scope,
      "Confidence",
      "min_confidence",
      [50, 70, 80, 90, 95, 99].map((n) => [`${n / 100}`, `At least ${n}%`]),
    ),
    field(
      "Order",
      select(
        { name: "sort" },
        [
          ["", "As created"],
          ["confidence", "Most confident first"],
        ],
        scope.params.sort,
      ),
    ),
  ],
  columns: {
    Class: (item) => scope.palette.chip(item.label),
    Confidence: (item) => confidenceCell(scope, item),
    Status: (item) => badge(item.status),
  },
});

function clustered(scope) {
  const palette = clusterPalette(scope);
  return {
    path: scope.path("results"),
    filters: filter(
      scope,
      "Cluster",
      "cluster",
      scope.counts.clusters.map((_, cluster) => `${cluster}`),
    ),
    columns: {
      Cluster: (item) => palette.chip(clusterName(item.cluster)),
      Vector: (item) => item.vector.slice(0, 3).map(figure).join(", "),
    },
  };
}

const stored = (scope) => ({
  path: [scope.name, "objects", scope.type],
  filters: [],
  columns: { Id: (item) => item.id },
});

export function objectsView(scope) {
  if (!scope.type) return [heading("Objects"), nextStep(scope)];
  const { path, filters, columns } = (scope.isClassified ? classified : scope.isCovered ? clustered : stored)(scope);
  const query = () => Object.fromEntries(new FormData(search));
  let pause;
  const refresh = () => {
    if (scope.signal.aborted) return;
    history.replaceState(null, "", scope.href("objects", query()));
    rows.reload();
  };
  const oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(refresh, TYPING_PAUSE_MS);
  };
  const search = h(
    "form.row",
    { role: "search", oninput, onsubmit: (event) => event.preventDefault() },
    field("Search", h("input", { type: "search", name: "q", value: scope.params.q, placeholder: "Name or id" })),
    filters,
  );
  const rows = lazy(async () => {
    const fixed = query();
    const fetchPage = (cursor) => get(path, { ...fixed, cursor, limit: PAGE_ITEMS });
    const page = await fetchPage();
    if (!page.items.length) return empty("No object matches", "Try a shorter search or fewer filters.");
    return pagedTable(page, fetchPage, { Object: (item) => objectLink(scope, item), ...columns });
  });
  const save = (text, format) => action(text, () => download(path, { ...query(), format }, `${scope.type}.${format}`));
  const downloads = h(
    "div.row.middle",
    h("span.muted", "Download"),
    save("CSV", "csv"),
    save("Excel", "xlsx"),
    save("Parquet", "parquet"),
  );
  return [
    heading("Objects", null, typePicker(scope), scope.isCovered && runPicker(scope, scope.runs.filter(hasResult))),
    h("section.card", h("div.toolbar", search, downloads), rows),
  ];
}
