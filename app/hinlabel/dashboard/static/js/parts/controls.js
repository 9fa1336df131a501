// Buttons, fields and pickers.

import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { go } from "../router.js";
import { attempt } from "./states.js";

/** A button that does something slow. `look` is "", ".primary" or ".danger". */
export const action = (content, work, look = "") =>
  h(`button${look}`, { type: "button", onclick: (event) => attempt(event.currentTarget, work) }, content);

/** A form that hands its named values to `work`. It needs a submit button. */
export function form(work, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter, () => work(Object.fromEntries(new FormData(event.target))));
  };
  return h("form.stack", { onsubmit }, content);
}

export const field = (name, control) => h("label.field", h("span", name), control);

export const checkbox = (text, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), text);

/** Each choice is a name, or [value, text]. */
export function select(attributes, choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return h(
    "select",
    attributes,
    pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

let nLists = 0;

/** A text field that offers the names in use. */
export function suggesting(attributes, names) {
  const id = `names-${nLists++}`;
  return [
    h("input", { list: id, autocomplete: "off", ...attributes }),
    h(
      "datalist",
      { id },
      names.map((value) => h("option", { value })),
    ),
  ];
}

/** A picker for one of the view's URL parameters. */
function picker(scope, name, parameter, choices, chosen) {
  const onchange = ({ target }) => go(scope.href(scope.view, { since: scope.params.since, [parameter]: target.value }));
  return field(name, select({ id: `pick-${parameter}`, onchange }, choices, chosen));
}

export const typePicker = (scope, types = Object.keys(scope.network.types)) =>
  picker(scope, "Type", "type", types, scope.type);

export function runPicker(scope, runs, { name = "Run", parameter = "run", chosen = scope.run } = {}) {
  const listed = runs.some((run) => run.id === chosen.id) ? runs : [...runs, chosen];
  const choices = listed.map((run) => [run.id, `${run.id} · ${run.parameters.method} · ${moment(run.created_at)}`]);
  return picker(scope, name, parameter, choices, chosen.id);
}

/** A button that fetches the page after `page`, hands it to `show`, and goes away after the last one. */
export function moreButton(page, fetchPage, show) {
  const box = h("div.row");
  let cursor = page.next_cursor;
  const showNext = async () => {
    const next = await fetchPage(cursor);
    show(next);
    cursor = next.next_cursor;
    if (!cursor) box.remove();
  };
  return cursor && fill(box, action("Show more", showNext));
}
