// What a network holds, and the ways to add to it and to run on it.

import { download, remove } from "../api.js";
import { bars } from "../charts/bars.js";
import { schemaDiagram } from "../charts/schema.js";
import { h } from "../dom.js";
import { count, counted, sum } from "../format.js";
import { action } from "../parts/controls.js";
import { nextStep } from "../parts/guidance.js";
import { launcher } from "../parts/launcher.js";
import { card, columns, heading, tiles } from "../parts/layout.js";
import { takeReports, uploader } from "../parts/uploader.js";
import { go } from "../router.js";

function controls({ name }) {
  const save = (format, suffix) => () => download([name, "export"], { format }, `${name}.${suffix}`);
  const erase = async () => {
    if (!confirm(`Delete “${name}” with all its labels and runs? This cannot be undone.`)) return;
    await remove([name]);
    go("#/");
  };
  return [
    action("Export archive", save("archive", "zip")),
    action("Export GraphML", save("graphml", "graphml")),
    action("Delete", erase, ".danger"),
  ];
}

function contents(scope, files) {
  const { types, relations, labels, classes } = scope.network;
  const links = Object.entries(relations).map(([name, { n_links }]) => ({
    name,
    value: n_links,
    text: count(n_links),
  }));
  const diagram = schemaDiagram(scope.network, (type) => scope.href("objects", { type }));
  const start = card("Start a run", null, launcher(scope));
  const known = card("Classes", null, classes.length ? scope.palette.legend(classes) : nextStep(scope));
  return [
    tiles(
      ["Objects", count(sum(Object.values(types))), `of ${counted(Object.keys(types).length, "type")}`],
      ["Links", count(sum(links.map(({ value }) => value))), `in ${counted(links.length, "relation")}`],
      ["Known labels", count(sum(Object.values(labels))), `of ${counted(classes.length, "class", "classes")}`],
    ),
    columns(
      card("Types and relations", "Types that have known labels are tinted.", diagram, bars(links)),
      h("div.stack.loose", known, start, files),
    ),
  ];
}

export function networkView(scope) {
  const files = card("Add files", null, uploader({ network: scope.network }));
  return [
    heading(scope.name, scope.type ? `Version ${scope.network.version}` : "This network is empty.", controls(scope)),
    takeReports(scope.name),
    scope.type ? contents(scope, files) : files,
  ];
}
