// What stands still on the map: frames, captions, boxes and lines.
import { cellOf, centreOf, curveOf } from "./chart.js";
import { svg } from "./dom.js";

/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./chart.js").Box} Box */
/** @typedef {import("./chart.js").Point} Point */

const LEADING_PX = 14;
const FRAME_LABEL_PX = 24;
const CHARACTER_PX = 6.6;

/** @type {(lines: string[], middle: Point, first: string, rest: string) => SVGElement[]} */
const textLines = (lines, { x, y }, first, rest) =>
  lines.map((line, i) =>
    svg(
      "text",
      { x, y: y + (i - (lines.length - 1) / 2) * LEADING_PX, class: i ? rest : first },
      line,
    ),
  );

/**
 * A rounded label.
 * @type {(at: Point, text: string, kind: string) => SVGElement}
 */
export function pill({ x, y }, text, kind) {
  const width = Math.max(18, text.length * CHARACTER_PX + 10);

  return svg(
    "g",
    { class: kind },
    svg("rect", { x: x - width / 2, y: y - 9, width, height: 18, rx: 9 }),
    svg("text", { x, y }, text),
  );
}

/** @type {(frame: import("./chart.js").Frame, openPod: number?, canOpen: boolean) => SVGElement} */
export function frameShape({ rect, label, pod }, openPod, canOpen) {
  const foot = { ...rect, y: rect.y + rect.height - FRAME_LABEL_PX, height: FRAME_LABEL_PX };
  const isOpen = pod === openPod;
  const opener = {
    class: "opener",
    role: "button",
    tabindex: -1,
    "aria-label": isOpen ? `Fold pod ${pod}` : `Open pod ${pod}`,
    "data-action": "pod",
    "data-name": isOpen ? null : pod,
  };
  const text = canOpen ? `${isOpen ? "−" : "+"} ${label}` : label;

  return svg(
    "g",
    {},
    svg("rect", { ...rect, rx: 8, class: "frame" }),
    svg(
      "g",
      canOpen ? opener : {},
      canOpen && svg("rect", { ...foot, rx: 8 }),
      svg("text", { ...centreOf(foot), class: canOpen ? null : "note strong" }, text),
    ),
  );
}

/** @param {import("./chart.js").Caption} caption */
export const captionShape = ({ at, lines, of_cables }) =>
  svg("g", { class: "caption" }, textLines(lines, at, of_cables ? "note" : "strong", "note"));

/** @param {Box} box */
function boxTexts(box) {
  const { x, y } = centreOf(box.rect);

  if (box.upright) return [svg("text", { x, y, transform: `rotate(-90 ${x} ${y})` }, box.texts[0])];
  return textLines(
    box.texts,
    { x, y: box.cell_pitch ? (box.rect.y + 3 + box.cells.y) / 2 : y },
    box.members.length > 1 ? "strong" : "",
    "note",
  );
}

/** @type {(box: Box, name: string, index: number) => SVGElement} */
const cellShape = (box, name, index) =>
  svg(
    "rect",
    { ...cellOf(box, index), "data-action": "node", "data-name": name },
    svg("title", {}, name),
  );

/** @type {(chart: Chart, box: Box, index: number) => {shape: SVGElement, cells: SVGElement[]}} */
export function boxShape(chart, box, index) {
  const node = box.members.length === 1 ? chart.nodes.get(box.members[0]) : undefined;
  const cells = box.cell_pitch ? box.members.map((name, i) => cellShape(box, name, i)) : [];
  const attributes = {
    role: "button",
    tabindex: -1,
    "aria-label": node ? `${node.type} ${node.name}` : box.texts.join(", "),
    "data-action": node ? "node" : "box",
    "data-name": node ? node.name : index,
  };
  const shape = svg(
    "g",
    attributes,
    node && svg("title", {}, node.description),
    svg("rect", { ...box.rect, rx: box.row ? 3 : 8 }),
    boxTexts(box),
    svg("g", {}, cells),
  );

  return { shape, cells };
}

/** @type {(chart: Chart, index: number) => SVGElement} */
export function lineShape(chart, index) {
  const d = curveOf(chart.layout.bundles[index]);
  const [first, ...others] = chart.bundled[index];
  const title = others.length ? `${others.length + 1} cables` : `${first.a} – ${first.b}`;

  return svg(
    "g",
    {
      "data-action": others.length ? "bundle" : "cable",
      "data-name": others.length ? index : first.a,
    },
    svg("title", {}, title),
    svg("path", { d, class: "reach" }),
    svg("path", { d, class: "wire" }),
  );
}

/**
 * Points along a line at `heading`; a stalled one has run into a bar.
 * @type {(at: Point & {heading: number}, classes: string, isStalled: boolean) => SVGElement}
 */
export const arrowShape = ({ x, y, heading }, classes, isStalled) =>
  svg("path", {
    class: `arrow ${classes}`,
    d: `M-7-6.5 5 0-7 6.5Z${isStalled ? "M5-8h4v16H5Z" : ""}`,
    transform: `translate(${x} ${y}) rotate(${heading})`,
  });

/** @param {Point} at */
export const crossShape = ({ x, y }) =>
  svg("path", { class: "cross", d: `M${x - 5} ${y - 5}l10 10m0-10-10 10` });
