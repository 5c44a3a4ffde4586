// All that the page knows. Whoever changes it calls changed(), and view.js shows it.
import { Disconnected } from "./server.js";

/** @typedef {{kind: "node" | "cable" | "box" | "bundle", name: string}} Picked */

class State {
  constructor() {
    /** @type {import("./reports.js").Session} */
    this.session = { read_only: true, read_only_url: "" };
    /** @type {import("./fabric.js").Fabric?} */
    this.fabric = null;
    /** @type {number?} */
    this.openPod = null;
    /** @type {import("./reports.js").LogEvent[]} */
    this.events = [];
    /** @type {import("./reports.js").Debugger} */
    this.debugger = { paused: false, held: false, breakpoints: [], journey: [] };
    /** @type {import("./reports.js").Verdict?} */
    this.verdict = null;

    /**
     * The path's ends as they were chosen.
     * @type {{src: string, dst: string}?}
     */
    this.ends = null;
    /** @type {import("./reports.js").Trace?} */
    this.trace = null;

    /** @type {Picked?} */
    this.picked = null;
    /**
     * Of what is picked.
     * @type {import("./reports.js").Queue[]}
     */
    this.queues = [];
    /** @type {import("./reports.js").Tables?} */
    this.tables = null;
    this.showsTables = false;
    /** @type {import("./reports.js").Packet[]} */
    this.packets = [];

    /**
     * Requests that go on until they are stopped.
     * @type {Map<string, {name: string, stop: AbortController}>}
     */
    this.jobs = new Map();
    this.notice = "";
    this.isDisconnected = false;
  }
}

export const state = new State();
export const changes = new EventTarget();

let isDue = false;

/** Changes that come together are shown together. */
export function changed() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    changes.dispatchEvent(new Event("change"));
  });
}

/** @param {unknown} error */
export function report(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  state.notice = error instanceof Error ? error.message : String(error);
  state.isDisconnected = error instanceof Disconnected;
  changed();
}

/** @param {string} slot */
export function stopJob(slot) {
  state.jobs.get(slot)?.stop.abort();
  state.jobs.delete(slot);
}

/**
 * Replaces the job in `slot`. The slots are few, as are a browser's connections to one server.
 * @type {(slot: string, name: string, work: (signal: AbortSignal) => Promise<void>) => void}
 */
export function startJob(slot, name, work) {
  const job = { name, stop: new AbortController() };

  stopJob(slot);
  state.jobs.set(slot, job);
  changed();
  work(job.stop.signal)
    .catch(report)
    .finally(() => {
      if (state.jobs.get(slot) === job) state.jobs.delete(slot);
      changed();
    });
}
