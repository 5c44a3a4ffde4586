// What a folded box or a line of many cables holds; and with nothing picked, the hottest ports.
import { peerOf } from "./chart.js";
import { html } from "./dom.js";
import { readingCells } from "./panel_queues.js";
import { button, counted, hint, link, row, table } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./fabric.js").Fabric} Fabric */

const LISTED_CABLES = 64;
const LISTED_PORTS = 8;

/**
 * What is down comes first, then what stalls, then what is busy. Coarse, so that rows stay put.
 * @type {(fabric: Fabric, ports: string[]) => number}
 */
function heatOf(fabric, ports) {
  const { stall, load } = fabric.meter.worst(ports);

  return fabric.linkState(ports[0]) === "down"
    ? 100
    : 10 * Math.round(3 * stall) + Math.ceil(Math.log2(1 + 100 * load));
}

/** @type {(fabric: Fabric, groups: string[][], count: number) => string[][]} */
const hottest = (fabric, groups, count) =>
  groups
    .map((ports) => ({ ports, heat: heatOf(fabric, ports) }))
    .sort((a, b) => b.heat - a.heat)
    .slice(0, count)
    .map(({ ports }) => ports);

/** @type {(fabric: Fabric, index: number) => Child[]} */
export function bundlePanel(fabric, index) {
  const { chart } = fabric;
  const cables = chart.bundled[index];
  const rows = hottest(
    fabric,
    cables.map(({ a, b }) => [a, b]),
    LISTED_CABLES,
  ).map(([a, b]) => [
    link(`${chart.shortName(a)} – ${chart.shortName(b)}`, "cable", a),
    ...readingCells(fabric, [a, b]),
  ]);

  return [
    html("h2", {}, counted(cables.length, "cable")),
    hint(
      cables.length > rows.length
        ? `The ${rows.length} that are most stalled or busy.`
        : "The line shows the worst of them.",
    ),
    table(["Cable", "#Sends", "#Stalled"], rows),
  ];
}

/** @type {(fabric: Fabric, index: number) => Child[]} */
export function boxPanel({ chart }, index) {
  const { members, texts } = chart.layout.boxes[index];
  const pod = chart.nodes.get(members[0])?.pod;

  return [
    row(
      html("h2", {}, texts[0]),
      pod !== chart.openPod && pod && button(`Open pod ${pod}`, "pod", { name: pod }),
    ),
    html(
      "ul",
      { class: "members" },
      members.map((name) => html("li", {}, link(name, "node", name))),
    ),
  ];
}

/** @type {(fabric: Fabric) => Child[]} */
export function overviewPanel(fabric) {
  const { chart } = fabric;
  const lively = [...chart.cables.keys()]
    .map((port) => [port])
    .filter((ports) => heatOf(fabric, ports));
  const rows = hottest(fabric, lively, LISTED_PORTS).map(([port]) => {
    const peer = peerOf(/** @type {import("./chart.js").Cable} */ (chart.cables.get(port)), port);

    return [
      link(`${chart.shortName(port)} → ${chart.shortName(peer)}`, "cable", port),
      ...readingCells(fabric, [port]),
    ];
  });

  return [
    html("h2", {}, rows.length ? "Most stalled and busiest" : "The fabric is idle"),
    rows.length > 0 && table(["Port", "#Sends", "#Stalled"], rows),
    hint("Pick a switch for its tables, queues and credits, or a cable for its packets."),
  ];
}
