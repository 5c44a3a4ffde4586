// Makes and updates elements. Text only ever becomes text nodes, so no name can become markup.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */
/** @typedef {Node | string | number | false | null | undefined} Item */
/** @typedef {Item | Item[]} Child */

/** @param {Child[]} children */
function nodesOf(children) {
  return children
    .flat()
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(String(child))));
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes those that are false or null are left out
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value || value === 0) element.setAttribute(name, String(value));
  element.append(...nodesOf(children));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Setting even the same value would repaint.
 * @type {(element: Element, name: string, value: string) => void}
 */
export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

/** @type {(old: ChildNode, wanted: Node) => void} */
function patch(old, wanted) {
  if (old.isEqualNode(wanted)) return;
  if (!(old instanceof Element && wanted instanceof Element && old.tagName === wanted.tagName)) {
    old.replaceWith(wanted);
    return;
  }
  for (const name of old.getAttributeNames())
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) setAttribute(old, name, value);
  show(old, [...wanted.childNodes]);
}

/** How much of a section must show for it to count as in view. */
const GLIMPSE_PX = 160;

/** @type {Map<string, unknown>} */
const subjects = new Map();

/**
 * Scrolls to a section that has a new subject, and is out of view. A falsy subject is none.
 * @type {(id: string, subject: unknown) => void}
 */
export function reveal(id, subject) {
  if (subjects.get(id) === subject) return;
  subjects.set(id, subject);

  const section = byId(id);
  const { top } = section.getBoundingClientRect();
  const ceiling = Math.max(0, section.parentElement?.getBoundingClientRect().top ?? 0);

  if (subject && (top < ceiling || top > innerHeight - GLIMPSE_PX))
    section.scrollIntoView({ block: "nearest" });
}

/**
 * Gives `parent` these children by changing only what differs, so focus and scrolling stay.
 * @type {(parent: Element, ...children: Child[]) => void}
 */
export function show(parent, ...children) {
  const old = [...parent.childNodes];
  const wanted = nodesOf(children);

  wanted.forEach((node, i) => (i < old.length ? patch(old[i], node) : parent.append(node)));
  old.slice(wanted.length).forEach((node) => node.remove());
}
