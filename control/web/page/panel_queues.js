// The table of ports and lanes that the panels of nodes and cables share.
import { html } from "./dom.js";
import { isStalled } from "./meter.js";
import { state } from "./state.js";
import { button, hint, percentText, rateText, table } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./fabric.js").Fabric} Fabric */

const WINDOW_BLOCKS = 2048;
const INFINIBAND = {
  headings: ["#VL", "#Queue", "#Credit"],
  note: "Queues count packets, and credits blocks of 64 bytes. Idle VLs are left out.",
};
const ETHERNET = {
  headings: ["#Prio", "#Queue", "#PFC"],
  note: "Queues count frames. Idle priorities are left out.",
};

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
 * VL15 has no credits, and on Ethernet there are all or none.
 * @type {(value: number?, isEthernet: boolean) => Child}
 */
function creditCell(value, isEthernet) {
  if (value === null) return null;
  if (isEthernet) return value ? "open" : html("span", { class: "stalled-text" }, "paused");
  return [value, html("meter", { value, max: WINDOW_BLOCKS, "aria-hidden": "true" })];
}

/** @type {(fabric: Fabric, queue: import("./reports.js").Queue) => Child[]} */
const laneCells = ({ chart }, { port, vl, packets, credit_blocks }) => [
  vl,
  packets && !state.session.read_only
    ? button(String(packets), "oldest", {
        name: port,
        kind: "link",
        title: "Pause, and hold the packet that has waited longest",
      })
    : packets,
  creditCell(credit_blocks, chart.isEthernet(port)),
];

/**
 * @param {Fabric} fabric
 * @param {string} heading
 * @param {string[]} ports
 * @param {(port: string) => Child} label
 */
export function queueTable(fabric, heading, ports, label) {
  const rows = ports.flatMap((port) => {
    const lanes = state.queues
      .filter((queue) => queue.port === port)
      .map((queue) => laneCells(fabric, queue));
    const [first = ["", "", ""], ...others] = fabric.linkState(port) === "down" ? [] : lanes;

    return [
      [label(port), ...readingCells(fabric, [port]), ...first],
      ...others.map((lane) => ["", "", "", ...lane]),
    ];
  });
  const { headings, note } = ports.every((port) => fabric.chart.isEthernet(port))
    ? ETHERNET
    : INFINIBAND;

  if (!ports.length) return [html("p", { class: "bad" }, "It has no cable.")];
  return [table([heading, "#Sends", "#Stalled", ...headings], rows), hint(note)];
}
