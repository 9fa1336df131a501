// Loading, empty and error states.

import { fill, h } from "../dom.js";

export const loading = () => h("p.loading", { role: "status" }, "Loading…");

export const empty = (title, advice, ...actions) =>
  h("div.empty", h("strong", title), advice && h("p.muted", advice), actions.length > 0 && h("div.row", actions));

export const notice = (...content) => h("div.notice", content);

export const failure = (error, retry) =>
  h(
    "div.notice.error",
    { role: "alert" },
    h("span", error.message),
    retry && h("button", { onclick: retry }, "Try again"),
  );

/** A box that shows what `load` resolves to. Its `reload()` asks again, and only the newest answer counts. */
export function lazy(load) {
  const box = h("div.stack");
  let newest;
  box.reload = async () => {
    const mine = (newest = Symbol());
    fill(box, loading());
    const content = await load().catch((error) => failure(error, box.reload));
    if (mine === newest) fill(box, content);
  };
  box.reload();
  return box;
}

/** Do a button's work, once at a time, and show any error below the button's row. */
export async function attempt(button, work) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  button.shownFailure?.remove();
  try {
    await work();
  } catch (error) {
    button.shownFailure = failure(error);
    (button.closest(".heading, .notice, .row") ?? button).after(button.shownFailure);
  } finally {
    button.ariaBusy = null;
  }
}
