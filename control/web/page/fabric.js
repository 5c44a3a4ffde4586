// The fabric as it was last seen: its layout, its states and its load.
import { Chart } from "./chart.js";
import { Meter } from "./meter.js";
import { get } from "./server.js";

/** @typedef {import("./reports.js").Status} Status */
/** @typedef {import("./reports.js").Load} Load */

/** @param {Status} status */
const shapeOf = ({ nodes, links }) =>
  [...nodes.map((node) => node.name), ...links.flatMap((link) => [link.a, link.b])].join();

export class Fabric {
  /**
   * @param {Status} status
   * @param {Chart} chart
   * @param {Meter} meter
   */
  constructor(status, chart, meter) {
    this.status = status;
    this.chart = chart;
    this.meter = meter;
    this.nodes = new Map(status.nodes.map((node) => [node.name, node]));
    /** Those that have addresses: hosts' ports, and each switch's port 0. */
    this.ports = new Map(
      status.nodes.flatMap((node) => node.ports.map((port) => [port.name, port])),
    );
    /** By port. */
    this.links = new Map(
      status.links.flatMap((link) => [
        [link.a, link],
        [link.b, link],
      ]),
    );
  }

  /**
   * "active", "init" or "down".
   * @param {string} port
   */
  linkState(port) {
    return this.links.get(port)?.state ?? "down";
  }

  /**
   * What switches look up: "LID 16", or on Ethernet an IP address.
   * @param {string} port
   */
  addressOf(port) {
    const { lid, ip } = this.ports.get(port) ?? {};

    if (this.chart.isEthernet(port)) return ip ?? "no address";
    return lid ? `LID ${lid}` : "no LID";
  }

  /** @param {string} name */
  isDead(name) {
    return this.nodes.get(name)?.state === "dead";
  }
}

/**
 * Keeps what still holds of `old`, which is most of it unless cables or nodes have changed.
 * @type {(old: Fabric?, load: Load?, pod: number?) => Promise<Fabric>}
 */
export async function fetchFabric(old, load, pod) {
  /** @type {Status} */
  const status = await get("v1/status");
  const isSame =
    old && shapeOf(old.status) === shapeOf(status) && old.meter.last.cabling === load?.cabling;
  const chart =
    isSame && old.chart.openPod === pod
      ? old.chart
      : new Chart(await get("page/map", { pod }), pod);

  return new Fabric(
    status,
    chart,
    isSame ? old.meter : new Meter(await get("v1/load", { names: true })),
  );
}
