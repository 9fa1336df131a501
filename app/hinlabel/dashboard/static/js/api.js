// Calls the public API. A path is a list of segments below /v1/networks.

import { h } from "./dom.js";
import { askForKey, storedKey } from "./key.js";
import { queryString } from "./router.js";

const urlOf = (path, query = {}) => ["v1/networks", ...path.map(encodeURIComponent)].join("/") + queryString(query);

/** Any failure throws an Error whose message can be shown as it is. */
async function send(method, path, query, { body, mediaType } = {}) {
  const key = storedKey();
  const headers = { ...(key && { authorization: `Bearer ${key}` }), ...(mediaType && { "content-type": mediaType }) };
  const response = await fetch(urlOf(path, query), { method, headers, body }).catch(() => {
    throw new Error("The service does not answer. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (key !== storedKey() || (await askForKey()))) {
    return send(method, path, query, { body, mediaType });
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered with status ${response.status}.`);
}

export const get = async (path, query) => (await send("GET", path, query)).json();
export const put = (path) => send("PUT", path);
export const remove = (path) => send("DELETE", path);
export const upload = async (path, query, body, mediaType) =>
  (await send("POST", path, query, { body, mediaType })).json();
export const post = (path, data) => upload(path, {}, JSON.stringify(data), data && "application/json");

/** Save a file. A plain link streams it to disk but cannot carry a key; with a key it passes through memory. */
export async function download(path, query, filename) {
  if (!storedKey()) return h("a", { href: urlOf(path, query), download: filename }).click();
  const href = URL.createObjectURL(await (await send("GET", path, query)).blob());
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
