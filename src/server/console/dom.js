// Describes elements, and patches the document to match a description.
//
// A page is described anew at each poll. Only what differs from the last description is touched, so
// whatever the user has typed, chosen, opened, selected or scrolled stays as it is. A string always
// becomes a text node, never markup.

/**
 * @typedef {Record<string, string | number | boolean | null | undefined | Listener>} Attributes
 * @typedef {(event: any) => unknown} Listener
 * @typedef {{tag: string, attributes: Attributes, children: Children}} View
 * @typedef {View | string | number | false | null | undefined | Children} Child
 * @typedef {Child[]} Children
 */

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Element, Map<string, ChildNode>>} */
const childrenByKey = new WeakMap();
/** @type {WeakMap<Element, Attributes>} */
const lastAttributes = new WeakMap();

/**
 * `name` is a tag and its classes, as in "p.muted". The attribute `key` tells siblings apart in a
 * list that changes, and one such as `onclick` is a listener.
 * @param {string} name
 * @param {Attributes} [attributes]
 * @param {Children} children
 * @returns {View}
 */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const all = [...classes, attributes.class].filter(Boolean).join(" ");
  return { tag, attributes: { ...attributes, class: all || null }, children };
}

/** @param {string} id Of an element that index.html has. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A child without a key is known by its place, in which those that are left out count too.
 * @param {Children} children
 * @param {string} path
 * @param {Map<string, View | string>} found
 */
function flatten(children, path = "", found = new Map()) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) {
      flatten(child, `${path}${index}.`, found);
    } else if (child && typeof child === "object") {
      const { key } = child.attributes;
      const named = `${path}${child.tag}=${key}`;
      const isNamed = key !== undefined && !found.has(named);
      found.set(isNamed ? named : `${path}${index}${child.tag}`, child);
    } else if (child || child === 0) {
      found.set(`${path}${index}`, String(child));
    }
  });
  return found;
}

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
function patchAttributes(element, attributes) {
  const last = lastAttributes.get(element) ?? {};
  for (const name of Object.keys({ ...last, ...attributes })) {
    const value = attributes[name];
    if (name === "key" || value === last[name]) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (value === false || value === null || value === undefined)
      element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  lastAttributes.set(element, attributes);
}

/**
 * @param {Element} parent
 * @param {View | string} view
 */
function create(parent, view) {
  if (typeof view === "string") return document.createTextNode(view);
  const isDrawn = view.tag === "svg" || parent.namespaceURI === SVG;
  return isDrawn ? document.createElementNS(SVG, view.tag) : document.createElement(view.tag);
}

/**
 * @param {Element} parent
 * @param {Children} children
 */
function patchChildren(parent, children) {
  const views = flatten(children);
  const nodes = childrenByKey.get(parent) ?? new Map();
  childrenByKey.set(parent, nodes);
  for (const [key, node] of nodes) {
    if (views.has(key)) continue;
    node.remove();
    nodes.delete(key);
  }
  let next = parent.firstChild;
  for (const [key, view] of views) {
    const node = nodes.get(key) ?? create(parent, view);
    nodes.set(key, node);
    if (typeof view !== "string") {
      patchAttributes(node, view.attributes);
      patchChildren(node, view.children);
    } else if (node.nodeValue !== view) {
      node.nodeValue = view;
    }
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Makes these the children of `parent`.
 * @param {Element} parent
 * @param {Children} children
 */
export function render(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, children);
  // An element that moves in its list loses the focus.
  const isFocusable = focused instanceof HTMLElement || focused instanceof SVGElement;
  if (isFocusable && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
