// Picking a node, a cable or the ends of a path, and fetching what their panels show.
import { ownerOf } from "./chart.js";
import { field } from "./dom.js";
import { watchPackets } from "./packets.js";
import { get } from "./server.js";
import { changed, state, stopJob } from "./state.js";

export async function fetchTrace() {
  const { ends } = state;

  if (!ends) return;
  try {
    const trace = await get("v1/trace", ends);

    if (ends === state.ends) state.trace = trace;
  } catch (error) {
    if (ends === state.ends) state.ends = state.trace = null;
    throw error;
  }
}

/**
 * An end may be "".
 * @type {(src: string, dst: string) => Promise<void>}
 */
export async function choosePath(src, dst) {
  field("from").value = src;
  field("to").value = dst;
  state.ends = src && dst ? { src, dst } : null;
  state.trace = null;
  stopJob("flow");
  await fetchTrace();
}

/**
 * The first host that is picked starts a path, and the second ends it.
 * @param {string} host
 */
export function extendPath(host) {
  const from = field("from").value;

  return from && from !== host && !state.ends ? choosePath(from, host) : choosePath(host, "");
}

/**
 * A dead node has none, and its panel says why.
 * @param {string} node
 */
const fetchQueues = (node) =>
  get("v1/queues", { node }).then(
    ({ queues }) => queues,
    () => [],
  );

/** @param {string} name */
const fetchTables = (name) =>
  get("v1/routes", { switch: name }).then(
    ({ switches }) => switches[0],
    () => null,
  );

/** @param {boolean} wantsTables */
export async function fetchPicked(wantsTables) {
  const { picked, fabric } = state;

  if (!fabric || (picked?.kind !== "node" && picked?.kind !== "cable")) return;

  const [node, cable] = [fabric.chart.nodes.get(picked.name), fabric.chart.cables.get(picked.name)];

  if (!node && !cable) return pick(null);
  if (node?.type === "switch" && state.showsTables) {
    const tables = wantsTables ? await fetchTables(node.name) : state.tables;

    if (picked === state.picked) state.tables = tables;
    return;
  }

  const queues = await Promise.all((cable ? [cable.a, cable.b] : [picked.name]).map(fetchQueues));

  if (picked === state.picked) state.queues = queues.flat();
}

/** @type {(picked: import("./state.js").Picked?) => Promise<void>} */
export async function pick(picked) {
  Object.assign(state, { picked, queues: [], tables: null, packets: [] });
  stopJob("packets");
  if (picked?.kind === "cable" && !state.session.read_only) watchPackets(picked.name);
  changed();
  await fetchPicked(true);
}

/**
 * The server knows LIDs, GUIDs and other spellings, and the nearest name for a typo.
 * @param {string} typed
 */
export async function find(typed) {
  /** @type {{ports: {name: string}[]}} */
  const { ports } = await get("v1/counters", { node: typed });
  const { name } = ports[0];
  const isCable = typed.includes(":") && state.fabric?.chart.cables.has(name);

  await pick(isCable ? { kind: "cable", name } : { kind: "node", name: ownerOf(name) });
}
