// Pausing, breakpoints and stepping, and the panel that tells the held packet's story.
import { byId, html, show } from "./dom.js";
import { get, post } from "./server.js";
import { state } from "./state.js";
import { button, hint, prose, row } from "./widgets.js";

/** @typedef {import("./chart.js").Chart} Chart */

const PROBE_POLL_MS = 50;

/**
 * @param {string} verb
 * @param {import("./server.js").Values} values
 */
export async function command(verb, values = {}) {
  state.debugger = await post(`v1/${verb}`, values);
}

export const pauseOrResume = () => command(state.debugger.paused ? "resume" : "pause");

/**
 * The fabric pauses even if the queue has emptied meanwhile.
 * @param {string} port
 */
export const holdOldest = (port) => command("pause", { node: port }).finally(fetchDebugger);

/** Where no packet has been held yet, a step takes the oldest. */
const canStep = () =>
  state.debugger.held || (state.debugger.paused && !state.debugger.journey.length);

export const step = () => canStep() && command("step");

/** A command's reply that came meanwhile is the newer. */
export async function fetchDebugger() {
  const before = state.debugger;
  const now = await get("v1/debugger");

  if (state.debugger === before) state.debugger = now;
}

/** Sends a packet, and returns when the fabric has paused or the packet is gone. */
async function probe() {
  let isOver = false;
  const end = () => (isOver = true);

  post("v1/trace", { ...state.ends }).then(end, end);
  while (!isOver && !state.debugger.paused) {
    await new Promise((resolve) => setTimeout(resolve, PROBE_POLL_MS));
    await fetchDebugger();
  }
}

/**
 * Holds a packet of the path at its first switch, by a breakpoint that lasts no longer. If the host
 * is stalled, none gets there, so it holds the one that is next to leave.
 */
export async function sendAndHold() {
  const { trace } = state;

  if (!trace) return;

  const filter = `!mad && src == ${trace.src} && dst == ${trace.dst}`;

  await command("break/add", { filter, node: trace.hops[0]?.switch });

  const id = Math.max(...state.debugger.breakpoints.map((breakpoint) => breakpoint.id));

  await probe().finally(() => command("break/clear", { id }));
  if (state.debugger.paused) return;

  const { queues } = await get("v1/queues", { node: trace.src });

  if (!queues.some((/** @type {import("./reports.js").Queue} */ queue) => queue.packets))
    throw new Error("the packet did not reach a switch; ask why");
  await holdOldest(trace.src);
}

/** @type {(chart: Chart, journey: import("./reports.js").Stop[]) => HTMLElement[]} */
function story(chart, journey) {
  const last = journey[journey.length - 1];

  if (!last)
    return [hint("Fabric time stands still. Step moves the packet that has waited longest.")];
  return [
    html("code", {}, last.packet),
    html("p", { class: "journey" }, journey.map((stop) => stop.node).join(" → ")),
    html(
      "ul",
      {},
      last.text.map((sentence) => html("li", {}, prose(chart, sentence))),
    ),
  ];
}

/** @param {import("./reports.js").Breakpoint} breakpoint */
const breakpointRow = ({ id, filter }) =>
  row(
    html("span", {}, "Breaks on ", html("code", {}, filter)),
    !state.session.read_only && button("Clear", "unbreak", { name: id, kind: "link" }),
  );

/** @param {Chart} chart */
export function showDebugger(chart) {
  const { paused, journey, breakpoints } = state.debugger;
  const where = journey.length ? ` at ${journey[journey.length - 1].node}` : "";

  show(
    byId("stepping"),
    html("span", { class: "label" }, "Debug"),
    button(paused ? "Resume" : "Pause", "pause", { kind: paused ? "primary" : undefined }),
    button("Step", "step", { off: !canStep() }),
  );
  show(
    byId("held"),
    paused && [html("h2", {}, `Paused${where}`), ...story(chart, journey)],
    breakpoints.map(breakpointRow),
  );
}
