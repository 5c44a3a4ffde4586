// Shows the state: the heading, the map, the panels, the verdict and the events.
import { naturally } from "./chart.js";
import { showDebugger } from "./debugger.js";
import { byId, html, reveal, show } from "./dom.js";
import { showLegend, showPods } from "./legend.js";
import { showMap } from "./map.js";
import { cablePanel } from "./panel_cable.js";
import { boxPanel, bundlePanel, overviewPanel } from "./panel_folded.js";
import { nodePanel } from "./panel_node.js";
import { showPath } from "./panel_path.js";
import { showSettings } from "./settings.js";
import { state } from "./state.js";
import { showTraffic } from "./traffic.js";
import { button, counted, hint, prose, row } from "./widgets.js";

/** @typedef {import("./fabric.js").Fabric} Fabric */

/** @param {import("./reports.js").Status} status */
function routingText({ by_subnet, link_layer, routing, sm }) {
  if (by_subnet.length > 1) return counted(by_subnet.length, "subnet");
  if (link_layer === "ethernet") return "Ethernet with ECMP";
  return sm.length ? `routed by ${routing ?? sm[0]}` : "no subnet manager";
}

/** @param {Fabric} fabric */
function showSummary({ status, chart, meter }) {
  const nodes = chart.layout.nodes;
  const facts = [
    counted(nodes.filter((node) => node.type === "host").length, "host"),
    counted(nodes.filter((node) => node.type === "switch").length, "switch", "switches"),
    routingText(status),
    meter.last.slowdown && `links at 1/${meter.last.slowdown.toLocaleString("en")} of their rate`,
  ];
  const title = `${status.name} · ibemu`;

  if (document.title !== title) document.title = title;
  show(
    byId("summary"),
    state.session.read_only && html("span", { class: "tag" }, "Read-only"),
    html("b", {}, ` ${status.topology} `),
    html(
      "span",
      { class: "faint" },
      facts.filter(Boolean).map((fact) => ` · ${fact}`),
    ),
  );
}

/** @type {import("./chart.js").Chart?} */
let named = null;

/** @param {import("./chart.js").Chart} chart */
function offerNames(chart) {
  if (named === chart) return;
  named = chart;
  show(
    byId("node-names"),
    [...chart.nodes.keys()].sort(naturally).map((value) => html("option", { value })),
  );
}

/** @param {Fabric} fabric */
function pickedPanel(fabric) {
  const { kind, name = "" } = state.picked ?? {};

  if (kind === "node") return nodePanel(fabric, name);
  if (kind === "cable") return cablePanel(fabric, name);
  if (kind === "box") return boxPanel(fabric, Number(name));
  return kind === "bundle" ? bundlePanel(fabric, Number(name)) : overviewPanel(fabric);
}

/** @param {Fabric} fabric */
function showVerdict({ chart }) {
  const { verdict } = state;
  const findings = verdict?.findings.map(({ text }) => html("p", {}, prose(chart, text)));

  show(
    byId("why"),
    row(html("h2", {}, "Why"), button("Ask again", "why", { off: state.jobs.has("why") })),
    html(
      "div",
      { "aria-live": "polite" },
      verdict?.ok
        ? html("p", { class: "good" }, "✓ Nothing is wrong.")
        : (findings ?? hint("Looking…")),
      verdict?.omitted ? hint(`And ${verdict.omitted} more like these.`) : null,
    ),
  );
}

/** @param {import("./reports.js").LogEvent} event */
const eventItem = ({ time, node, text }) =>
  html(
    "li",
    {},
    html("time", {}, new Date(time * 1000).toTimeString().slice(0, 8)),
    node === "supervisor" ? " " : ` ${node}: `,
    text,
  );

export function showAll() {
  const { fabric, notice, picked, session } = state;

  showSettings(!session.read_only);
  show(byId("notice"), notice && [html("span", {}, notice), button("Dismiss", "dismiss")]);
  byId("controls").hidden = session.read_only;
  document.body.classList.toggle("disconnected", state.isDisconnected);
  if (!fabric) return;
  showSummary(fabric);
  offerNames(fabric.chart);
  showTraffic();
  showDebugger(fabric.chart);
  showPods(fabric.chart);
  showMap(fabric);
  showLegend(fabric);
  showPath(fabric);
  show(byId("picked"), ...pickedPanel(fabric));
  // A host is mostly picked for its path.
  reveal("picked", fabric.chart.nodes.get(picked?.name ?? "")?.type !== "host" && picked);
  reveal("path", state.trace && state.ends);
  reveal("held", state.debugger.journey.map((stop) => stop.node).join());
  showVerdict(fabric);
  show(byId("events"), [...state.events].reverse().map(eventItem));
}
