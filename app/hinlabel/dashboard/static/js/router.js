// Each view has a URL: #/<network>/<view>?<parameters>. Ids may hold any character, so they go in the parameters.

/** "?a=1&b=2" from the values that are set; an array repeats its name. */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
  return text && `?${text}`;
}

export const href = (network, view, params = {}) => `#/${encodeURIComponent(network)}/${view}${queryString(params)}`;

export function currentRoute() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [network, view] = path.split("/").map(decodeURIComponent);
  return { network, view: view || "network", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Show a view, afresh if it is the current one. */
export function go(url) {
  if (url === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = url;
}
