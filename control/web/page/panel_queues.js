// The table of ports and lanes that the panels of nodes and cables share.
import { html } from "./dom.js";
import { isStalled } from "./meter.js";
import { state } from "./state.js";
import { hint, percentText, rateText, table } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./fabric.js").Fabric} Fabric */

const WINDOW_BLOCKS = 2048;

/**
 * What a port sends, and how much of the time it lacks credit.
 * @type {(fabric: Fabric, ports: string[]) => Child[]}
 */
export function readingCells(fabric, ports) {
  const reading = fabric.meter.worst(ports);
  const linkState = fabric.linkState(ports[0]);

  if (linkState !== "active") return [html("span", { class: "bad" }, linkState), ""];
  return [
    reading.gbps ? rateText(reading.gbps) : "idle",
    html("span", { class: isStalled(reading) && "stalled-text" }, percentText(reading.stall)),
  ];
}

/**
 * VL15 has no credits.
 * @param {import("./reports.js").Queue} queue
 */
const laneCells = ({ vl, packets, credit_blocks: value }) => [
  vl,
  packets,
  value !== null && [value, html("meter", { value, max: WINDOW_BLOCKS, "aria-hidden": "true" })],
];

/**
 * @param {Fabric} fabric
 * @param {string} heading
 * @param {string[]} ports
 * @param {(port: string) => Child} label
 */
export function queueTable(fabric, heading, ports, label) {
  const rows = ports.flatMap((port) => {
    const lanes = state.queues.filter((queue) => queue.port === port).map(laneCells);
    const [first = ["", "", ""], ...others] = fabric.linkState(port) === "down" ? [] : lanes;

    return [
      [label(port), ...readingCells(fabric, [port]), ...first],
      ...others.map((lane) => ["", "", "", ...lane]),
    ];
  });

  return [
    table([heading, "#Sends", "#Stalled", "#VL", "#Queue", "#Credit"], rows),
    hint("Queues count packets, and credits blocks of 64 bytes. Idle VLs are left out."),
  ];
}
