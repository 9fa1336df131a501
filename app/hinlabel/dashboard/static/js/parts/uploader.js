// Takes dropped files, lets the user confirm what each one holds, and sends them.

import { put, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { guessContents, mediaTypeOf, stemOf } from "../files.js";
import { count, counted } from "../format.js";
import { go, href } from "../router.js";
import { field, form, select, suggesting } from "./controls.js";
import { failure, notice } from "./states.js";

// In the order of sending, so that a label's unknown id is counted as a new object.
const KINDS = [
  ["imports", "Bibliography, graph or archive"],
  ["links", "Table of links"],
  ["objects", "Table of objects"],
  ["labels", "Table of labels"],
];
const N_SKIPPED_SHOWN = 20;
const reports = new Map();

/** What became of the files that were just sent to a network. They are given out once. */
export function takeReports(network) {
  const taken = reports.get(network);
  reports.delete(network);
  return taken;
}

function report(file, write) {
  const counts = ["added", "changed", "unchanged", "removed", "repeated", "ignored", "skipped"]
    .filter((name) => name === "added" || write[`n_${name}`])
    .map((name) => `${count(write[`n_${name}`])} ${name}`);
  const skipped = (write.skipped ?? []).slice(0, N_SKIPPED_SHOWN).map(({ record, reason }) => `${record}: ${reason}`);
  const remarks = [...(write.warnings ?? []), ...skipped].map((text) => h("li", text));
  const outcome = `: ${counts.join(", ")}; ${counted(write.n_objects_created, "new object")}.`;
  return notice(h("div", h("strong", file.name), outcome, remarks.length > 0 && h("ul", remarks)));
}

function fieldsFor(kind, guess, types) {
  const typeField = (text, name, value) => field(text, suggesting({ name, value, required: true }, types));
  const optional = (text, name, placeholder, value) => field(text, h("input", { name, placeholder, value }));
  const charset = optional("Encoding", "charset", "utf-8");
  if (kind === "imports") {
    const attributes = [
      optional("Node attribute with the type", "type_attribute"),
      optional("Node attribute with the label", "label_attribute"),
    ];
    return { main: [], more: [attributes, charset] };
  }
  const header = field(
    "First row",
    select({ name: "header" }, [
      ["", "Work it out"],
      ["true", "Column names"],
      ["false", "Data"],
    ]),
  );
  if (kind !== "links") return { main: typeField("Type", "type", guess.type), more: [header, charset] };
  return {
    main: [typeField("From type", "source_type", guess.type), typeField("To type", "target_type", guess.targetType)],
    more: [optional("Relation", "relation", "from-to", guess.relation), header, charset],
  };
}

/** One file that waits to be sent. */
class Entry {
  constructor(file, guess, types, onRemove) {
    const [main, more] = [h("div.row"), h("div.row")];
    const showFields = () => {
      const fields = fieldsFor(this.kind.value, guess, types);
      fill(main, fields.main);
      fill(more, fields.more);
    };
    this.file = file;
    this.kind = select({ onchange: showFields }, KINDS, guess.kind);
    this.outcome = h("div");
    this.element = h(
      "fieldset.entry",
      h("legend", file.name),
      h(
        "div.row",
        field("Holds", this.kind),
        main,
        h("button", { type: "button", onclick: () => onRemove(this) }, "Remove"),
      ),
      h("details", h("summary", "More options"), more),
      this.outcome,
    );
    showFields();
  }

  get values() {
    return Object.fromEntries(
      [...this.element.querySelectorAll("[name]")].map(({ name, value }) => [name, value.trim()]),
    );
  }

  /** The path below the network that the file goes to. */
  get target() {
    const { type, relation, source_type, target_type } = this.values;
    const kind = this.kind.value;
    return kind === "imports" ? [kind] : [kind, type ?? (relation || `${source_type}-${target_type}`)];
  }

  /** Resolves to a report, or to null if the service refused the file. */
  async send(network) {
    const { type, relation, ...query } = this.values;
    fill(this.outcome, h("p.loading", { role: "status" }, "Sending…"));
    try {
      return report(this.file, await upload([network, ...this.target], query, this.file, mediaTypeOf(this.file)));
    } catch (error) {
      fill(this.outcome, failure(error));
      return null;
    }
  }
}

function dropZone(onFiles) {
  const onchange = ({ target }) => {
    onFiles([...target.files]);
    target.value = "";
  };
  const zone = h(
    "label.drop",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: (event) => {
        zone.classList.remove("over");
        onFiles([...event.dataTransfer.files]);
      },
    },
    h("input.unseen", { type: "file", multiple: true, onchange }),
    h("strong", "Drop files here, or choose them"),
    h("span.muted", "Links, labels and objects as CSV, Excel or Parquet. BibTeX, RIS, Scopus, GraphML and more."),
  );
  return zone;
}

/** Adds to `network`, or else to a new one, which starts out named `freeName(wish)`. */
export function uploader({ network, freeName }) {
  const entries = new Set();
  const sent = [];
  let target = network?.name;
  const list = h("div.stack");
  const name = h("input", { required: true, maxlength: 100 });
  const submit = h("button.primary", network ? "Add to the network" : "Create the network");
  const pending = form(sendAll, list, h("div.row", !network && field("Network name", name), submit));
  pending.hidden = true;

  function drop(entry) {
    entries.delete(entry);
    entry.element.remove();
    pending.hidden = !entries.size;
    if (entries.size || !sent.length || !pending.isConnected) return;
    reports.set(target, sent);
    go(href(target, "network"));
  }

  async function add(files) {
    for (const file of files) {
      const entry = new Entry(file, await guessContents(file), Object.keys(network?.types ?? {}), drop);
      entries.add(entry);
      list.append(entry.element);
      if (!network) name.value ||= freeName(files.length === 1 ? stemOf(file) : "network");
      pending.hidden = false;
    }
  }

  async function create(wish) {
    const { status } = await put([wish]);
    if (status !== 201) throw new Error(`“${wish}” exists already. Choose another name, or open it to add files.`);
    name.disabled = true;
    return wish;
  }

  async function sendAll() {
    target ??= await create(name.value.trim());
    for (const entry of [...entries].sort((a, b) => a.kind.selectedIndex - b.kind.selectedIndex)) {
      const outcome = entries.has(entry) && (await entry.send(target));
      if (!outcome) continue;
      sent.push(outcome);
      entry.element.before(outcome);
      drop(entry);
    }
  }

  return [dropZone(add), pending];
}
