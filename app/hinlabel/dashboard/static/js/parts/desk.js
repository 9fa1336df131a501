// Goes through a batch of objects, one at a time, and labels each by a key or a click.

import { fill, h } from "../dom.js";
import { nameOf } from "../format.js";
import { Palette } from "../palette.js";
import { field, form, suggesting } from "./controls.js";
import { card, columns } from "./layout.js";
import { objectLink } from "./listing.js";
import { empty, failure } from "./states.js";

const N_CLASS_KEYS = 9;

export class Desk {
  #items = [];
  #place = 0;
  #labels = new Map();
  #history = [];
  #saving = Promise.resolve();
  #current = h("div.stack.current", { "aria-live": "polite" });
  #choices = h("div.stack");
  #queue = h("ol.queue");
  #problems = h("div.stack");

  /** `describe(item)` gives what helps to judge an object. `finder` stands above the batch. */
  constructor(scope, describe, finder) {
    this.scope = scope;
    this.describe = describe;
    this.classes = new Set(scope.network.classes);
    const steps = [
      ["←", "Back", () => this.move(-1)],
      ["→", "Skip", () => this.move(1)],
      ["U", "Undo", () => this.undo()],
    ];
    const buttons = steps.map(([key, text, onclick]) => h("button.quiet", { onclick }, h("kbd", key), text));
    this.element = columns(
      card("Which class is it?", null, this.#current, this.#choices, this.#problems, h("div.row", buttons)),
      card("This batch", "Each label is saved at once.", finder, this.#queue),
    );
    this.#showChoices();
  }

  async load(items) {
    const known = await this.scope.knownLabels(items.map(({ id }) => id));
    this.#labels = new Map([...this.#labels, ...known]);
    this.#items = items;
    const open = items.findIndex(({ id }) => !this.#labels.get(id));
    this.#goTo(Math.max(open, 0));
  }

  /** Resolves when all labels so far are stored, to whether that went well. */
  async saved() {
    await this.#saving;
    return !this.#problems.hasChildNodes();
  }

  /** The function for a key, if it has one. */
  command(key) {
    const label = /^[1-9]$/.test(key) ? [...this.classes][key - 1] : undefined;
    if (label !== undefined) return () => this.choose(label);
    const commands = new Map([
      ["arrowleft", () => this.move(-1)],
      ["arrowright", () => this.move(1)],
      ["u", () => this.undo()],
      ["n", () => this.#choices.querySelector("input").focus()],
    ]);
    return commands.get(key);
  }

  move(step) {
    this.#goTo(Math.min(Math.max(this.#place + step, 0), this.#items.length));
  }

  choose(label) {
    const item = this.#items[this.#place];
    if (!item) return;
    if (!this.classes.has(label)) {
      this.scope.palette = new Palette([...this.classes.add(label)]);
      this.#showChoices();
    }
    this.#history.push([item, this.#labels.get(item.id) ?? null]);
    this.#save(item, label);
    this.move(1);
  }

  undo() {
    if (!this.#history.length) return;
    const [item, label] = this.#history.pop();
    this.#save(item, label);
    this.#goTo(Math.max(this.#items.indexOf(item), 0));
  }

  /** Shows the label at once, so that typing never waits. Writes keep their order, and a failed one is taken back. */
  #save(item, label) {
    const before = this.#labels.get(item.id);
    this.#labels.set(item.id, label);
    const takeBack = (error) => {
      this.#labels.set(item.id, before);
      const shown = failure(new Error(`The label of ${nameOf(item)} was not saved. ${error.message}`), () => {
        shown.remove();
        this.#save(item, label);
        this.#showQueue();
      });
      this.#problems.append(shown);
      this.#showQueue();
    };
    this.#saving = this.#saving.then(() => this.scope.setLabel(item.id, label)).catch(takeBack);
  }

  #goTo(place) {
    const item = this.#items[(this.#place = place)];
    if (item) {
      const where = h("p.muted", `${this.scope.type} ${place + 1} of ${this.#items.length}`);
      fill(this.#current, h("div", where, h("h3", objectLink(this.scope, item))), this.describe(item));
    } else if (place) {
      fill(this.#current, empty("That was the batch", "Press R to run with these labels."));
    } else {
      fill(this.#current, empty("Nothing to label here", "Try another type or another search."));
    }
    this.#showQueue();
  }

  #showQueue() {
    const row = (item, place) => {
      const label = this.#labels.get(item.id);
      const attributes = { onclick: () => this.#goTo(place), "aria-current": place === this.#place && "true" };
      return h("li", h("button", attributes, h("span", nameOf(item)), label && this.scope.palette.chip(label)));
    };
    const hadFocus = this.#queue.contains(document.activeElement);
    fill(this.#queue, this.#items.map(row));
    if (hadFocus) this.#queue.querySelector("[aria-current]")?.focus();
  }

  #showChoices() {
    const button = (label, place) =>
      h(
        "button.choice",
        { onclick: () => this.choose(label) },
        place < N_CLASS_KEYS && h("kbd", place + 1),
        this.scope.palette.chip(label),
      );
    const [input, names] = suggesting({ name: "label", required: true, pattern: ".*\\S.*" }, [...this.classes]);
    input.addEventListener("keydown", ({ key }) => key === "Escape" && input.blur());
    const chooseTyped = ({ label }) => {
      input.value = "";
      input.blur();
      this.choose(label.trim());
    };
    const typed = form(
      chooseTyped,
      h("div.row", field(["Another or a new class ", h("kbd", "N")], [input, names]), h("button", "Set label")),
    );
    fill(this.#choices, h("div.choices", [...this.classes].map(button)), typed);
  }
}
