// Draws the map when the layout changes, and otherwise touches only what looks different.
import { along } from "./chart.js";
import { byId, setAttribute, show, svg } from "./dom.js";
import { makeTabStop } from "./map_keys.js";
import { overlays } from "./map_overlay.js";
import {
  arrowShape,
  boxShape,
  captionShape,
  crossShape,
  frameShape,
  lineShape,
  pill,
} from "./map_shapes.js";
import { classesOf, isStalled } from "./meter.js";

/** @typedef {import("./chart.js").Bundle} Bundle */
/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./dom.js").Item} Item */
/** @typedef {import("./fabric.js").Fabric} Fabric */
/** @typedef {import("./meter.js").Reading} Reading */

const MARGIN_PX = 12;
/** With more lines than this they are finer, and have no arrows. */
const MAX_SPARSE_LINES = 160;
/** Less load than this, such as acknowledgements, gets no arrow. */
const TRICKLE = 0.03;

/** @param {Chart} chart */
function draw(chart) {
  const map = byId("map");
  const { width, height, frames, captions, boxes, bundles } = chart.layout;
  const canOpen = chart.openPod !== null || boxes.some((box) => box.members.length > 1);
  const hadFocus = map.contains(document.activeElement);
  const drawing = {
    chart,
    isDense: bundles.length > MAX_SPARSE_LINES,
    lines: bundles.map((_, i) => lineShape(chart, i)),
    boxes: boxes.map((box, i) => boxShape(chart, box, i)),
    under: svg("g", { class: "overlay" }),
    marks: svg("g", { class: "overlay" }),
    over: svg("g", { class: "overlay" }),
  };

  map.setAttribute("viewBox", `0 ${-MARGIN_PX} ${width + MARGIN_PX} ${height + 2 * MARGIN_PX}`);
  map.classList.toggle("dense", drawing.isDense);
  map.replaceChildren(
    ...frames.map((frame) => frameShape(frame, chart.openPod, canOpen)),
    ...captions.map(captionShape),
    drawing.under,
    ...drawing.lines,
    drawing.marks,
    ...drawing.boxes.map(({ shape }) => shape),
    drawing.over,
  );
  makeTabStop(map, drawing.boxes[0]?.shape);
  if (hadFocus) drawing.boxes[0]?.shape.focus();
  return drawing;
}

/** @type {ReturnType<typeof draw>?} */
let drawn = null;

/**
 * @param {Fabric} fabric
 * @param {number} index of a line
 */
function survey({ chart, meter, links }, index) {
  const cables = chart.bundled[index];
  const [starts, ends] = [cables.map(({ a }) => a), cables.map(({ b }) => b)];

  return {
    up: meter.worst(starts),
    down: meter.worst(ends),
    both: meter.worst([...starts, ...ends]),
    stalled: cables.filter(({ a, b }) => isStalled(meter.read(a)) || isStalled(meter.read(b)))
      .length,
    cut: starts.filter((port) => links.get(port)?.state === "down").length,
  };
}

/**
 * How far along a line its two arrows stand: clear of its label, of crossings and of each other.
 * @type {(chart: Chart, bundle: Bundle) => number[]}
 */
function arrowParts(chart, { label, boxes }) {
  if (label) return [0.82, 0.18];
  return chart.layout.boxes[boxes[0]].row ? [0.68, 0.32] : [0.5, 0.24];
}

/** @type {(chart: Chart, bundle: Bundle, readings: Reading[]) => Item[]} */
const arrows = (chart, bundle, readings) =>
  arrowParts(chart, bundle).map((part, i) => {
    const [at, reading] = [along(bundle, part), readings[i]];

    at.heading += 180 * i;
    return (
      (reading.load > TRICKLE || isStalled(reading)) &&
      arrowShape(at, classesOf(reading), isStalled(reading))
    );
  });

/**
 * Returns the marks that go on the line.
 * @type {(fabric: Fabric, line: Element, index: number, isDense: boolean) => Item[]}
 */
function paintLine(fabric, line, index, isDense) {
  const { chart } = fabric;
  const [bundle, cables] = [chart.layout.bundles[index], chart.bundled[index]];
  const { up, down, both, stalled, cut } = survey(fabric, index);
  const states = cables.map(({ a }) => fabric.linkState(a));
  const look = states.includes("active") ? classesOf(both) : states[0];
  const count = stalled ? `${stalled} stalled` : `×${cables.length}`;

  setAttribute(line, "class", `line ${look}${cables.length > 1 ? " many" : ""}`);
  return [
    ...(isDense || cut === cables.length ? [] : arrows(chart, bundle, [up, down])),
    cut > 0 && crossShape(along(bundle, 0.3)),
    bundle.label && (!isDense || stalled > 0) && pill(bundle.label, count, "count"),
  ];
}

/** @type {(fabric: Fabric, drawn: ReturnType<typeof boxShape>, index: number) => void} */
function paintBox(fabric, { shape, cells }, index) {
  const { members, row } = fabric.chart.layout.boxes[index];
  const isDead = members.every((name) => fabric.isDead(name));

  setAttribute(shape, "class", `box row-${Math.min(row, 3)}${isDead ? " dead" : ""}`);
  cells.forEach((cell, i) => {
    const reading = fabric.meter.worst(fabric.chart.ports.get(members[i]) ?? []);

    setAttribute(cell, "class", `cell ${fabric.isDead(members[i]) ? "dead" : classesOf(reading)}`);
  });
}

/** @param {Fabric} fabric */
export function showMap(fabric) {
  if (drawn?.chart !== fabric.chart) drawn = draw(fabric.chart);

  const { lines, boxes, isDense } = drawn;
  const { under, over } = overlays(fabric.chart);

  show(
    drawn.marks,
    lines.flatMap((line, i) => paintLine(fabric, line, i, isDense)),
  );
  boxes.forEach((box, i) => paintBox(fabric, box, i));
  show(drawn.under, under);
  show(drawn.over, over);
}
