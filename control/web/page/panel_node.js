// A switch or host: its ports, queues and credits, and a switch's forwarding tables.
import { peerOf } from "./chart.js";
import { html } from "./dom.js";
import { entryAt } from "./panel_path.js";
import { queueTable } from "./panel_queues.js";
import { state } from "./state.js";
import { button, groupText, hint, link, row, table } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./chart.js").Chart} Chart */
/** @typedef {import("./fabric.js").Fabric} Fabric */
/** @typedef {import("./reports.js").Route} Route */

/** A longer table has a row for each port. */
const MAX_ROUTE_ROWS = 160;
const EXAMPLES = 3;

/**
 * Such as "3 → spine1:1".
 * @type {(chart: Chart, port: string) => Child}
 */
function portLink(chart, port) {
  const cable = chart.cables.get(port);
  const own = port.replace(/^[^/:]*[/:]/, "");

  return cable ? link(`${own} → ${chart.shortName(peerOf(cable, port))}`, "cable", port) : own;
}

/** @type {(fabric: Fabric, name: string, routes: Route[]) => HTMLElement} */
function routesByAddress(fabric, name, routes) {
  const { trace } = state;
  const index = trace?.hops.findIndex((hop) => hop.switch === name) ?? -1;
  const used = trace && index >= 0 && entryAt(fabric, trace, index);
  const rows = routes.map(({ lid, ip, destination, port, group }) => [
    lid ?? ip,
    used === (ip ?? `LID ${lid}`)
      ? html("mark", {}, `${destination}, the path's entry`)
      : destination,
    [port ? portLink(fabric.chart, `${name}:${port}`) : "0, itself", groupText(group)].flat(),
  ]);

  return table([routes[0].ip ? "IP" : "#LID", "Destination", "Port"], rows);
}

/** @type {(fabric: Fabric, name: string, routes: Route[]) => HTMLElement} */
function routesByPort({ chart }, name, routes) {
  /** @param {Route} route */
  const portsOf = ({ ip, port, group = [] }) => (ip ? group : [port]);
  const ports = [...new Set(routes.flatMap(portsOf))].sort((a, b) => a - b);
  const rows = ports.map((port) => {
    const own = routes.filter((route) => portsOf(route).includes(port));
    const examples = own.slice(0, EXAMPLES).map(({ lid, destination }) => destination ?? lid);

    return [
      portLink(chart, `${name}:${port}`),
      own.length,
      examples.join(", ") + (own.length > EXAMPLES ? " …" : ""),
    ];
  });

  return table(["Port", "#Routes", "Destinations"], rows);
}

/** @type {(fabric: Fabric, name: string) => Child[]} */
function forwardingTables(fabric, name) {
  if (!state.tables) return [];

  const { routes, multicast } = state.tables;
  const isLong = routes.length > MAX_ROUTE_ROWS;
  const groups = multicast.map(({ lid, ports }) => [`0x${lid.toString(16)}`, ports.join(" ")]);

  return [
    routes.length
      ? (isLong ? routesByPort : routesByAddress)(fabric, name, routes)
      : hint("Its table is empty."),
    isLong && hint(html("code", {}, `ibemu routes ${name}`), " lists every entry."),
    groups.length > 0 && table(["Multicast LID", "Ports"], groups),
  ];
}

/** @type {(fabric: Fabric, node: import("./chart.js").FabricNode) => string} */
function facts({ chart, nodes, status }, { name, type, description }) {
  const ports = nodes.get(name)?.ports ?? [];
  const health = nodes.get(name)?.state;
  const lids = ports.map((port) => port.lid).filter(Boolean);
  const isEthernet = chart.portsOf(name).some((port) => chart.isEthernet(port));

  return [
    type,
    health !== "running" && health,
    lids.length ? `LID ${lids.join(", ")}` : isEthernet ? "Ethernet" : "no LID",
    ports[0]?.ip,
    status.sm.includes(name) && "runs the subnet manager",
    description !== name && `“${description}”`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @type {(fabric: Fabric, name: string) => Child[]} */
export function nodePanel(fabric, name) {
  const { chart } = fabric;
  const node = chart.nodes.get(name);

  if (!node) return [];

  const isSwitch = node.type === "switch";
  const isFolded =
    node.pod !== null &&
    node.pod !== chart.openPod &&
    chart.layout.boxes[node.box].members.length > 1;

  return [
    row(
      html("h2", {}, name),
      isFolded && button(`Open pod ${node.pod}`, "pod", { name: node.pod }),
      isSwitch && [
        button("Queues", "tab", { name: "queues", pressed: !state.showsTables }),
        button("Tables", "tab", { name: "tables", pressed: state.showsTables }),
      ],
    ),
    hint(facts(fabric, node)),
    ...(isSwitch && state.showsTables
      ? forwardingTables(fabric, name)
      : queueTable(fabric, "Port", chart.portsOf(name), (port) => portLink(chart, port))),
  ];
}
