// The start: make a network, or open one.

import { get, post, put } from "../api.js";
import { h } from "../dom.js";
import { count, sum } from "../format.js";
import { action } from "../parts/controls.js";
import { card, heading } from "../parts/layout.js";
import { pagedTable } from "../parts/listing.js";
import { empty } from "../parts/states.js";
import { uploader } from "../parts/uploader.js";
import { go, href } from "../router.js";

const COLUMNS = {
  Network: ({ name }) => h("a", { href: href(name, "network") }, name),
  Objects: ({ types }) => count(sum(Object.values(types))),
  Links: ({ relations }) => count(sum(Object.values(relations).map(({ n_links }) => n_links))),
  Classes: ({ classes }) => count(classes.length),
  "Known labels": ({ labels }) => count(sum(Object.values(labels))),
};

export async function homeView() {
  const fetchPage = (cursor) => get([], { cursor, limit: 1000 });
  const page = await fetchPage();
  const taken = new Set(page.items.map(({ name }) => name));

  function freeName(wish) {
    let name = wish;
    for (let n = 2; taken.has(name); n++) name = `${wish}-${n}`;
    return name;
  }

  async function loadDemo() {
    const name = freeName("demo");
    await put([name]);
    await post([name, "demo"]);
    go(href(name, "network"));
  }

  const demo = h(
    "div.row.middle",
    action("Load the demo", loadDemo),
    h("span.muted", "A generated bibliography, with a few authors labelled."),
  );
  const networks = taken.size
    ? pagedTable(page, fetchPage, COLUMNS)
    : empty("No networks yet", "Drop some files above, or load the demo.");
  return [
    heading(
      "Label a few, classify the rest",
      "Bring a network and a few known labels. Every object of every type gets a class, with the reasons for it.",
    ),
    card("New network", null, uploader({ freeName }), demo),
    card("Networks", null, networks),
  ];
}
