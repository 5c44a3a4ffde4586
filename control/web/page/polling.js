// Keeps the state current, as cheaply as it can: the page shares its cores with the fabric.
import { fetchDebugger } from "./debugger.js";
import { fetchFabric } from "./fabric.js";
import { isStalled } from "./meter.js";
import { fetchPicked, fetchTrace } from "./picking.js";
import { get } from "./server.js";
import { changed, report, startJob, state } from "./state.js";

const PERIOD_MS = 1000;
/** On busy links that are not paced, whatever the page uses is taken from their throughput. */
const THRIFTY_PERIOD_MS = 2000;
const MAX_PERIOD_MS = 5000;
/** A large or busy fabric rests this many times as long as a round took. */
const REST_PER_ROUND = 8;
/** Breakpoints, and OpenSM's tables, change without a word, so they are read this often. */
const ROUNDS_PER_TABLES = 5;
const ROUNDS_PER_VERDICT = 5;
/** A partition's drops, or a cable's errors, show in no load. */
const ROUNDS_PER_CHECKUP = 10;
const KEPT_EVENTS = 100;

let round = 0;
let logOffset = 0;
let lastRates = "";
let lastSymptoms = "";
let isWanted = false;
let wake = () => {};

/** Has the next round start at once, and read everything. */
export function refresh() {
  isWanted = true;
  wake();
}

export function askWhy() {
  startJob("why", "why", async () => {
    state.verdict = await get("v1/why");
  });
}

/**
 * Asks when the fabric changes or stalls come or go, and now and then while anything is amiss. It
 * also does so, less often, while asking takes nothing from the traffic.
 * @type {(signs: string, hasStalls: boolean) => void}
 */
function followSymptoms(signs, hasStalls) {
  const symptoms = `${signs} ${hasStalls}`;
  const isDue =
    hasStalls || !state.verdict?.ok
      ? round % ROUNDS_PER_VERDICT === 0
      : round % ROUNDS_PER_CHECKUP === 0 && !state.fabric?.meter.isBoundByCpu;

  if (state.jobs.has("why") || state.debugger.paused) return;
  if (isDue || symptoms !== lastSymptoms) askWhy();
  lastSymptoms = symptoms;
}

/** Returns whether there were any. */
async function fetchEvents() {
  /** @type {{events: import("./reports.js").LogEvent[], next: number}} */
  const { events, next } = await get("page/events", { after: logOffset });

  logOffset = next;
  state.events = [...state.events, ...events].slice(-KEPT_EVENTS);
  return events.length > 0;
}

/**
 * Folded boxes and lines are known only by their places in one layout.
 * @param {import("./reports.js").Load} load
 */
async function renew(load) {
  const fabric = await fetchFabric(state.fabric, load, state.openPod);
  const kind = state.picked?.kind;

  if (fabric.chart !== state.fabric?.chart && (kind === "box" || kind === "bundle"))
    state.picked = null;
  state.fabric = fabric;
  return fabric;
}

/** @param {boolean} isAsked */
async function poll(isAsked) {
  const hasNews = await fetchEvents();
  /** @type {import("./reports.js").Load} */
  const load = await get("v1/load");
  const rates = `${load.cabling} ${load.mbps.join()}`;
  const hasChanged = isAsked || hasNews || rates !== lastRates;
  const wantsTables = ++round % ROUNDS_PER_TABLES === 0 || hasChanged;

  if (wantsTables || load.paused || state.debugger.paused) await fetchDebugger();

  const { meter } = hasChanged || !state.fabric ? await renew(load) : state.fabric;

  lastRates = rates;
  meter.take(load);
  if (wantsTables) await fetchTrace();
  await fetchPicked(wantsTables);
  followSymptoms(`${rates} ${logOffset}`, meter.readings.some(isStalled));
}

/** @param {number} roundMs */
function restMs(roundMs) {
  const isThrifty = state.fabric?.meter.isBoundByCpu && !state.debugger.paused;
  const period = isThrifty ? THRIFTY_PERIOD_MS : PERIOD_MS;

  return Math.min(Math.max(period, REST_PER_ROUND * roundMs), MAX_PERIOD_MS);
}

/**
 * A hidden page asks nothing.
 * @param {number} ms
 */
async function rest(ms) {
  let timer = 0;

  await new Promise((resolve) => {
    wake = () => document.hidden || resolve(null);
    timer = setTimeout(wake, isWanted ? 0 : ms);
  });
  clearTimeout(timer);
}

export async function keepPolling() {
  document.addEventListener("visibilitychange", refresh);
  state.session = await get("page/session");
  for (;;) {
    const [start, isAsked] = [performance.now(), isWanted];

    isWanted = false;
    try {
      await poll(isAsked);
      if (state.isDisconnected) Object.assign(state, { notice: "", isDisconnected: false });
    } catch (error) {
      report(error);
    }
    changed();
    await rest(restMs(performance.now() - start));
  }
}
