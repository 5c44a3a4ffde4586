// Built-in traffic: one pattern across the fabric, and one flow along the path.
import { byId, html, show } from "./dom.js";
import { post } from "./server.js";
import { startJob, state, stopJob } from "./state.js";
import { button } from "./widgets.js";

/** In case someone walks away from the page. */
const DURATION = { duration_s: 600 };

/** @type {Record<string, {label: string, title: string, values: import("./server.js").Values}>} */
const PATTERNS = {
  incast: {
    label: "Incast",
    title: "Every host sends to the path's end, or to the last host",
    values: DURATION,
  },
  permutation: { label: "Permutation", title: "Each host sends to one other", values: DURATION },
  "all-to-all": { label: "All-to-all", title: "Each host sends to every other", values: DURATION },
  shift: {
    label: "Shift",
    title: "Each host sends to the next but one",
    values: { ...DURATION, shift: 2 },
  },
  "ring-all-reduce": {
    label: "All-reduce",
    title: "A ring all-reduce of 1 MiB, over reliable connections, again and again",
    values: { transport: "rc", size: 1 << 20, hosts: "rail:0" },
  },
};

/** @type {(values: import("./server.js").Values, signal: AbortSignal) => Promise<void>} */
async function run(values, signal) {
  const deadline = Date.now() + 1000 * DURATION.duration_s;

  do {
    /** @type {import("./reports.js").Outcome} */
    const { deadlock, failure } = await post("v1/traffic", values, signal);

    if (deadlock || failure)
      throw new Error(`the traffic has stopped: ${failure ?? "the fabric is deadlocked"}`);
  } while (Date.now() < deadline);
}

/** @type {(slot: string, name: string, values: import("./server.js").Values) => void} */
function toggle(slot, name, values) {
  if (state.jobs.get(slot)?.name === name) stopJob(slot);
  else startJob(slot, name, (signal) => run(values, signal));
}

/** RDMA crosses no gateway, so a pattern keeps to the subnet of the path's end, or to the first. */
function chooseSubnet() {
  const { fabric, trace } = state;
  const subnets = fabric?.status.by_subnet ?? [];

  if (subnets.length < 2) return null;
  return `subnet:${fabric?.chart.cables.get(trace?.dst ?? "")?.subnet ?? subnets[0].subnet}`;
}

/** @param {string} pattern */
export function togglePattern(pattern) {
  const { values } = PATTERNS[pattern];

  toggle("pattern", pattern, {
    pattern,
    dst: pattern === "incast" ? state.ends?.dst : null,
    ...values,
    hosts: [chooseSubnet(), values.hosts].filter(Boolean).join() || null,
  });
}

export const toggleFlow = () =>
  toggle("flow", "flow", { pattern: "pair", ...state.ends, ...DURATION });

export const stopTraffic = () => ["pattern", "flow"].forEach(stopJob);

export function showTraffic() {
  const running = state.jobs.get("pattern")?.name;

  show(
    byId("traffic"),
    html("span", { class: "label" }, "Traffic"),
    Object.entries(PATTERNS).map(([name, { label, title }]) =>
      button(label, "pattern", { name, title, pressed: name === running }),
    ),
    button("Stop", "stop", { off: !running && !state.jobs.has("flow") }),
  );
}
