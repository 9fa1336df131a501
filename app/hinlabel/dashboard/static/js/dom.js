// Builds DOM nodes. Strings only ever become text nodes, so users' data cannot turn into markup.

const isPresent = (value) => value !== null && value !== undefined && value !== false;
const nodes = (children) => children.flat(Infinity).filter(isPresent);

function build(element, classes, parts) {
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(parts));
  return element;
}

/** An HTML element from "tag.class.class", optional attributes, and children. Null and false are left out. */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag), classes, parts);
}

/** The same for SVG. */
export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** Replace an element's children. */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}
