// A path: the entry that each switch's forwarding table has for the destination.
import { byId, html, show } from "./dom.js";
import { state } from "./state.js";
import { button, counted, groupText, hint, link, row, table } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./fabric.js").Fabric} Fabric */
/** @typedef {import("./reports.js").Trace} Trace */

/**
 * InfiniBand addresses the next gateway, where IP names the path's end all the way.
 * @type {(fabric: Fabric, trace: Trace, index: number) => string}
 */
export function entryAt(fabric, { hops, gateways, dst }, index) {
  const gateway = gateways.find(({ hops_before }) => hops_before > index);

  if (fabric.chart.isEthernet(hops[index].next)) return fabric.ports.get(dst)?.ip ?? "";
  return fabric.addressOf(gateway ? hops[gateway.hops_before - 1].next : dst);
}

/** @type {(fabric: Fabric, trace: Trace, index: number) => Child[]} */
function hopRow(fabric, trace, index) {
  const { chart } = fabric;
  const hop = trace.hops[index];

  return [
    [html("span", { class: "hop" }, index + 1), link(hop.switch, "node", hop.switch)],
    hop.in_port,
    [
      `${entryAt(fabric, trace, index)} → `,
      html("b", {}, `port ${hop.out_port}`),
      groupText(hop.group),
    ],
    hop.vl,
    chart.cables.has(hop.next) && link(chart.shortName(hop.next), "cable", hop.next),
  ];
}

/** @type {(fabric: Fabric, trace: Trace) => HTMLElement} */
function outcome(fabric, { delivered, reason, src, dst, hops, gateways }) {
  const [from, to] = [src, dst].map(
    (port) => `${fabric.chart.shortName(port)} (${fabric.addressOf(port)})`,
  );

  if (!delivered) return html("p", { class: "bad" }, `Not delivered: ${reason}.`);
  return html(
    "p",
    {},
    `${from} to ${to} crosses ${counted(hops.length, "switch", "switches")}.`,
    gateways.map((each) => ` ${each.gateway} forwards IP from ${each.from} to ${each.to}.`),
  );
}

/**
 * Both buttons send RDMA, which crosses no gateway.
 * @param {Trace} trace
 */
function controls({ delivered, gateways }) {
  const off = !delivered || state.debugger.paused;

  return row(
    !state.session.read_only &&
      !gateways.length && [
        button("Step a packet", "hold", {
          off,
          title: "Send one, and hold it at the first switch",
        }),
        button("Send a flow", "flow", { pressed: state.jobs.has("flow") }),
      ],
    link("Reverse", "reverse", ""),
    link("Clear", "unpath", ""),
  );
}

/** @param {Fabric} fabric */
export function showPath(fabric) {
  const { trace } = state;

  if (!trace) return show(byId("path"), hint("Pick two hosts on the map, or name them here."));

  const rows = trace.hops.map((_, i) => hopRow(fabric, trace, i));
  const routed = trace.hops.filter((hop) => fabric.chart.isEthernet(hop.next));
  const lane = routed.length === rows.length ? "#Prio" : "#VL";

  show(
    byId("path"),
    outcome(fabric, trace),
    html(
      "div",
      {},
      rows.length > 0 && table(["Switch", "#In", "Table entry", lane, "Cable to"], rows),
      routed.some((hop) => groupText(hop.group)) &&
        hint("A hash chooses among the ports, so another flow may go another way."),
    ),
    controls(trace),
  );
}
