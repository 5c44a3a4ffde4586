// A path: the entry that each switch's forwarding table has for the destination.
import { byId, html, show } from "./dom.js";
import { state } from "./state.js";
import { button, counted, hint, link, row, table } from "./widgets.js";

/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./reports.js").Hop} Hop */

/** @type {(chart: Chart, dlid: number, hop: Hop, index: number) => Child[]} */
const hopRow = (chart, dlid, hop, index) => [
  [html("span", { class: "hop" }, index + 1), link(hop.switch, "node", hop.switch)],
  hop.in_port,
  [
    `LID ${dlid} → `,
    html("b", {}, `port ${hop.out_port}`),
    hop.group && ` (adaptive: ${hop.group.join(" ")})`,
  ],
  hop.vl,
  chart.cables.has(hop.next) && link(chart.shortName(hop.next), "cable", hop.next),
];

/** @param {import("./reports.js").Trace} trace */
function controls({ delivered }) {
  const off = !delivered || state.debugger.paused;

  return row(
    !state.session.read_only && [
      button("Step a packet", "hold", { off, title: "Send one, and hold it at the first switch" }),
      button("Send a flow", "flow", { pressed: state.jobs.has("flow") }),
    ],
    link("Reverse", "reverse", ""),
    link("Clear", "unpath", ""),
  );
}

/** @param {Chart} chart */
export function showPath(chart) {
  const { trace } = state;

  if (!trace) return show(byId("path"), hint("Pick two hosts on the map, or name them here."));

  const [src, dst] = [trace.src, trace.dst].map((port) => chart.shortName(port));
  const rows = trace.hops.map((hop, i) => hopRow(chart, trace.dlid, hop, i));

  show(
    byId("path"),
    trace.delivered
      ? html(
          "p",
          {},
          `${src} (LID ${trace.slid}) to ${dst} (LID ${trace.dlid}) `,
          `crosses ${counted(rows.length, "switch", "switches")}.`,
        )
      : html("p", { class: "bad" }, `Not delivered: ${trace.reason}.`),
    html(
      "div",
      {},
      rows.length > 0 && table(["Switch", "#In", "Table entry", "#VL", "Cable to"], rows),
    ),
    controls(trace),
  );
}
