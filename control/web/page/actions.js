// What each control does. An element names its action, and the thing to act on, in data attributes.
import { command, holdOldest, pauseOrResume, sendAndHold, step } from "./debugger.js";
import { byId, field } from "./dom.js";
import { downloadCapture, watchPackets } from "./packets.js";
import { choosePath, extendPath, fetchPicked, find, pick } from "./picking.js";
import { askWhy, refresh } from "./polling.js";
import { post } from "./server.js";
import { toggleSetting } from "./settings.js";
import { state } from "./state.js";
import { stopTraffic, toggleFlow, togglePattern } from "./traffic.js";

/** @param {string} id */
const typed = (id) => field(id).value.trim();

/** @param {string} id */
const openDialog = (id) => /** @type {HTMLDialogElement} */ (byId(id)).showModal();

/** @param {string} pod "" for none */
function openPod(pod) {
  state.openPod = Number(pod) || null;
  refresh();
}

/** @param {string} name */
const pickNode = (name) =>
  Promise.all([
    pick({ kind: "node", name }),
    state.fabric?.chart.nodes.get(name)?.type === "host" && extendPath(name),
  ]);

function putAway() {
  if (state.picked) return pick(null);
  return typed("from") ? choosePath("", "") : openPod("");
}

function share() {
  field("address").value = state.session.read_only_url;
  openDialog("sharing");
  field("address").select();
}

/** @type {Record<string, (name: string) => unknown>} */
export const LOOKING = {
  node: pickNode,
  cable: (name) => pick({ kind: "cable", name }),
  box: (name) => pick({ kind: "box", name }),
  bundle: (name) => pick({ kind: "bundle", name }),
  tab(name) {
    state.showsTables = name === "tables";
    return fetchPicked(true);
  },
  pod: openPod,
  find: () => find(typed("find")),
  search: () => field("find").select(),
  trace: () => choosePath(typed("from"), typed("to")),
  reverse: () => choosePath(typed("to"), typed("from")),
  unpath: () => choosePath("", ""),
  escape: putAway,
  why: askWhy,
  setting: toggleSetting,
  keys: () => openDialog("keys"),
  share,
  dismiss() {},
};

/**
 * The server refuses these to a read-only address.
 * @type {Record<string, (name: string) => unknown>}
 */
export const CHANGING = {
  pattern: togglePattern,
  flow: toggleFlow,
  stop: stopTraffic,
  cut: (port) => post("v1/link/down", { port }).then(refresh),
  mend: (port) => post("v1/link/up", { port }).then(refresh),
  packets: watchPackets,
  download: downloadCapture,
  pause: pauseOrResume,
  step,
  hold: sendAndHold,
  oldest: holdOldest,
  break: () => command("break/add", { filter: typed("filter") }),
  unbreak: (id) => command("break/clear", { id: Number(id) }),
};
