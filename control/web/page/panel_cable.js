// A cable: what crosses it each way, its packets, and the buttons that cut and mend it.
import { ownerOf } from "./chart.js";
import { html } from "./dom.js";
import { DOWNLOAD, SHOWN_PACKETS } from "./packets.js";
import { queueTable } from "./panel_queues.js";
import { state } from "./state.js";
import { button, hint, link, row } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * A pause frame has no addresses.
 * @type {(packet: import("./reports.js").Packet, lane: string) => HTMLElement}
 */
function packetItem({ time_ns, from, to, src, dst, slid, dlid, vl, len, info }, lane) {
  const time = (time_ns / 1e9).toFixed(6);
  const where = `${time} ${ownerOf(from)} → ${ownerOf(to)}, ${lane} ${vl}, ${len} bytes`;

  return html(
    "li",
    {},
    html("div", { class: "faint" }, where),
    (src ?? slid) !== undefined && html("b", {}, `${src ?? slid} > ${dst ?? dlid} `),
    info,
  );
}

/** @type {(port: string, lane: string) => Child[]} */
function packetList(port, lane) {
  const isWatching = state.jobs.has("packets");

  if (state.session.read_only) return [hint("A read-only address cannot capture packets.")];
  return [
    row(
      html("h3", {}, "Packets"),
      button("Capture again", "packets", { name: port, off: isWatching, kind: "link" }),
    ),
    html(
      "ol",
      { class: "packets" },
      state.packets.map((packet) => packetItem(packet, lane)),
    ),
    isWatching && hint(`Listening, for up to ${SHOWN_PACKETS} packets…`),
  ];
}

/** @type {(port: string, isDown: boolean) => HTMLElement} */
function controls(port, isDown) {
  const isSaving = state.jobs.has("download");
  const title = `For Wireshark: ${DOWNLOAD.count} packets, or ${DOWNLOAD.duration_s} seconds`;

  return row(
    button(isDown ? "Mend" : "Cut", isDown ? "mend" : "cut", { name: port }),
    button(isSaving ? "Capturing…" : "Download a capture", "download", {
      name: port,
      off: isSaving,
      title,
    }),
  );
}

/** @type {(fabric: import("./fabric.js").Fabric, port: string) => Child[]} */
export function cablePanel(fabric, port) {
  const { chart } = fabric;
  const [cable, known] = [chart.cables.get(port), fabric.links.get(port)];

  if (!cable || !known) return [];

  /** @param {string} end */
  const sender = (end) => link(ownerOf(end), "node", ownerOf(end));

  return [
    row(
      html("h2", {}, `${chart.shortName(cable.a)} – ${chart.shortName(cable.b)}`),
      html(
        "span",
        { class: known.state === "active" ? "faint" : "bad" },
        `${known.speed} · ${known.state}`,
      ),
    ),
    !state.session.read_only && controls(port, known.state === "down"),
    queueTable(fabric, "From", [cable.a, cable.b], sender)[0],
    ...packetList(port, cable.ethernet ? "priority" : "VL"),
  ];
}
