// What is drawn under and over the map: the path, what is picked, the cause and the held packet.
import { along, centreOf, curveOf, ownerOf } from "./chart.js";
import { field, svg } from "./dom.js";
import { pill } from "./map_shapes.js";
import { state } from "./state.js";

/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./chart.js").Rect} Rect */
/** @typedef {import("./dom.js").Item} Item */

const RING_PX = 2;

/** @type {(bundle: import("./chart.js").Bundle | undefined, kind: string) => Item} */
const glow = (bundle, kind) => bundle && svg("path", { d: curveOf(bundle), class: `glow ${kind}` });

/** @type {(rect: Rect | undefined, kind: string) => Item} */
const ring = (rect, kind) =>
  rect &&
  svg("rect", {
    x: rect.x - RING_PX,
    y: rect.y - RING_PX,
    width: rect.width + 2 * RING_PX,
    height: rect.height + 2 * RING_PX,
    rx: Math.min(5, rect.width / 4),
    class: `ring ${kind}`,
  });

/**
 * On a node's corner, or on the edge of a folded box under the node's cell.
 * @type {(chart: Chart, name: string, text: string, kind: string) => Item}
 */
function badge(chart, name, text, kind) {
  const [box, rect] = [chart.boxOf(name)?.rect, chart.rectOf(name)];

  if (!box || !rect) return null;

  const corner = { x: box.x - RING_PX, y: box.y - RING_PX };
  const under = { x: centreOf(rect).x, y: box.y + box.height + 3 * RING_PX };

  return pill(rect === box ? corner : under, text, `badge ${kind}`);
}

/**
 * On the port's cable, near the port; or without a cable, on the node.
 * @type {(chart: Chart, port: string, text: string, kind: string) => Item}
 */
function portBadge(chart, port, text, kind) {
  const bundle = chart.bundleAt(port);

  if (!bundle) return badge(chart, ownerOf(port), text, kind);
  return pill(
    along(bundle, chart.cables.get(port)?.a === port ? 0.24 : 0.76),
    text,
    `badge ${kind}`,
  );
}

/** @param {Chart} chart */
function pathLines(chart) {
  const { trace } = state;

  if (!trace) return [];

  const ports = trace.hops.flatMap((hop) => [`${hop.switch}:${hop.in_port}`, hop.next]);

  // Hosts may be cabled back to back.
  if (trace.delivered && trace.src !== trace.dst) ports.push(trace.src, trace.dst);
  return [...new Set(ports.map((port) => chart.bundleAt(port)))];
}

/** @param {Chart} chart */
function pathMarks(chart) {
  const { trace } = state;

  if (!trace) return [ring(chart.rectOf(ownerOf(field("from").value)), "path")];
  return [
    ...[trace.src, trace.dst].map((port) => ring(chart.rectOf(ownerOf(port)), "path")),
    ...trace.gateways.map(({ gateway }) => ring(chart.rectOf(gateway), "path")),
    ...trace.hops.map((hop) => ring(chart.rectOf(hop.switch), "path")),
    ...trace.hops.map((hop, i) => badge(chart, hop.switch, String(i + 1), "path")),
  ];
}

/** @param {Chart} chart */
function packetMarks(chart) {
  const [stop] = state.debugger.paused ? state.debugger.journey.slice(-1) : [];
  const cable = stop?.fate === "queued" && chart.cables.get(stop.next ?? "");

  if (!stop) return [];
  return [
    ring(chart.rectOf(stop.node), "packet"),
    cable
      ? portBadge(chart, cable.a === stop.next ? cable.b : cable.a, "packet", "packet")
      : badge(chart, stop.node, stop.fate, "packet"),
  ];
}

/**
 * A finding's first port, or else node, is its root, but a deadlock has none. A link that is down
 * has its cross.
 * @param {Chart} chart
 */
const causeMarks = (chart) =>
  (state.verdict?.findings ?? [])
    .flatMap(({ kind, ports, nodes }) =>
      kind === "deadlock" ? ports : [...ports, ...nodes].slice(0, 1),
    )
    .filter((place) => state.fabric?.links.get(place)?.state !== "down")
    .map((place) => portBadge(chart, place, "cause", "cause"));

/** @param {Item} mark */
const isBadge = (mark) => mark instanceof Element && mark.matches(".badge");

/** @type {(chart: Chart) => {under: Item[], over: Item[]}} */
export function overlays(chart) {
  const { picked } = state;
  const { bundles, boxes } = chart.layout;
  const marks = [pathMarks, causeMarks, packetMarks].flatMap((marksOf) => marksOf(chart));

  return {
    under: [
      ...pathLines(chart).map((bundle) => glow(bundle, "path")),
      picked?.kind === "cable" && glow(chart.bundleAt(picked.name), "picked"),
      picked?.kind === "bundle" && glow(bundles[Number(picked.name)], "picked"),
    ],
    over: [
      picked?.kind === "node" && ring(chart.rectOf(picked.name), "picked"),
      picked?.kind === "box" && ring(boxes[Number(picked.name)]?.rect, "picked"),
      ...marks.filter((mark) => !isBadge(mark)),
      ...marks.filter(isBadge),
    ],
  };
}
