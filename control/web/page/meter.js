// Turns the ports' running totals into how busy and how stalled each has been of late.

/** @typedef {import("./reports.js").Load} Load */
/**
 * @typedef {object} Reading of what a port sends
 * @property {number} gbps
 * @property {number} load from 0 to 1
 * @property {number} stall the share of time without credit
 */

/** @type {Reading} */
export const IDLE = { gbps: 0, load: 0, stall: 0 };
export const LOAD_STEPS = [1e-9, 0.25, 0.5, 0.85];
export const STALL_STEPS = [0.1, 0.45];

/** A shorter interval would be mostly noise, and while the fabric is paused there is none. */
const MIN_INTERVAL_US = 300e3;
/** So that a lone ping does not show as a full link. */
const MIN_FULL_GBPS = 0.1;

/** @type {(steps: number[], value: number) => number} */
const levelOf = (steps, value) => steps.filter((step) => value >= step).length;

/** @param {Reading} reading */
export const isStalled = ({ stall }) => stall >= STALL_STEPS[0];

/** @param {Reading} reading */
export const classesOf = ({ load, stall }) =>
  `load-${levelOf(LOAD_STEPS, load)} stall-${levelOf(STALL_STEPS, stall)}`;

export class Meter {
  /** @param {Load} first with the ports' names */
  constructor(first) {
    this.last = first;
    this.indices = new Map(first.ports?.map((port, index) => [port, index]));
    this.readings = first.mbps.map(() => IDLE);
    /** Unpaced links never come near their rate, so the busiest stands for a full one. */
    this.fullGbps = MIN_FULL_GBPS;
  }

  /** @param {Load} now */
  take(now) {
    const { last } = this;
    const us = now.time_us - last.time_us;

    if (us < MIN_INTERVAL_US) return;

    const rates = now.xmit_bytes.map(
      (bytes, i) => (Math.max(0, bytes - last.xmit_bytes[i]) * 8e-3) / us,
    );

    this.fullGbps = rates.reduce((most, gbps) => Math.max(most, gbps), MIN_FULL_GBPS);
    this.readings = rates.map((gbps, i) => {
      const full = now.slowdown && now.mbps[i] ? now.mbps[i] / 1e3 / now.slowdown : this.fullGbps;
      const stall = (now.wait_us[i] - last.wait_us[i]) / us;

      return { gbps, load: Math.min(gbps / full, 1), stall: Math.min(Math.max(stall, 0), 1) };
    });
    this.last = now;
  }

  get isBoundByCpu() {
    return !this.last.slowdown && this.fullGbps > MIN_FULL_GBPS;
  }

  /** @param {string} port */
  read(port) {
    return this.readings[this.indices.get(port) ?? -1] ?? IDLE;
  }

  /**
   * The highest of each figure, since a mean would hide one hot cable among many.
   * @param {string[]} ports
   */
  worst(ports) {
    const most = { ...IDLE };

    for (const { gbps, load, stall } of ports.map((port) => this.read(port))) {
      most.gbps = Math.max(most.gbps, gbps);
      most.load = Math.max(most.load, load);
      most.stall = Math.max(most.stall, stall);
    }
    return most;
  }
}
