// The API key, for a service that asks for one. It is kept until the tab closes.

import { h } from "./dom.js";

const SLOT = "hinlabel.key";
let asking = null;

export const storedKey = () => sessionStorage.getItem(SLOT);

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise(showDialog).finally(() => (asking = null));
  return asking;
}

function showDialog(resolve) {
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(SLOT, input.value.trim());
    dialog.close("given");
  };
  const onclose = () => {
    dialog.remove();
    resolve(dialog.returnValue === "given");
  };
  const dialog = h(
    "dialog",
    { onclose, "aria-label": "API key needed" },
    h(
      "form.stack",
      { onsubmit },
      h("h2", "This service needs a key"),
      storedKey() ? h("p.notice.error", "That key was refused.") : h("p.muted", "It is kept until you close this tab."),
      h("label.field", h("span", "API key"), input),
      h("button.primary", "Continue"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
