// The small parts that panels share. A control only names its action; main.js carries it out.
import { html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

const LISTED_CHOICES = 4;

/**
 * One that is off stays in the order of Tab, so that focus is never lost.
 * @param {string} text
 * @param {string} action
 * @param {object} options
 * @param {string | number | null} [options.name] of the thing to act on
 * @param {boolean} [options.pressed]
 * @param {boolean} [options.off]
 * @param {string} [options.title]
 * @param {string} [options.kind] its class
 */
export const button = (text, action, { name, pressed, off, title, kind } = {}) =>
  html(
    "button",
    {
      type: "button",
      class: kind,
      title,
      "aria-pressed": pressed === undefined ? null : String(pressed),
      "aria-disabled": off && "true",
      "data-action": action,
      "data-name": name,
    },
    text,
  );

/** @type {(text: string, action: string, name: string | number) => HTMLElement} */
export const link = (text, action, name) => button(text, action, { name, kind: "link" });

/**
 * The program's words, in which a port leads to its cable, and `a command` looks like one.
 * @type {(chart: import("./chart.js").Chart, text: string) => (HTMLElement | string)[]}
 */
export const prose = (chart, text) =>
  text.split(/(`[^`]+`|[\w./-]+:\d+)/).map((part) => {
    if (chart.cables.has(part)) return link(part, "cable", part);
    return /^`.+`$/.test(part) ? html("code", {}, part.slice(1, -1)) : part;
  });

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => html("div", { class: "row" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const hint = (...children) => html("p", { class: "faint" }, ...children);

/**
 * A heading that starts with "#" is of a column of numbers.
 * @type {(headings: string[], rows: Child[][]) => HTMLElement}
 */
export function table(headings, rows) {
  const kinds = headings.map((heading) => ({ class: heading.startsWith("#") && "number" }));
  const head = headings.map((heading, i) => html("th", kinds[i], heading.replace("#", "")));
  const body = rows.map((cells) =>
    html(
      "tr",
      {},
      cells.map((cell, i) => html("td", kinds[i], cell)),
    ),
  );

  return html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
}

/** @type {(count: number, one: string, several?: string) => string} */
export const counted = (count, one, several = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : several}`;

/**
 * The ports that adaptive routing or ECMP chooses among.
 * @param {number[]} group
 */
export const groupText = (group = []) =>
  group.length > 1 &&
  ` (of ${group.length > LISTED_CHOICES ? counted(group.length, "port") : group.join(", ")})`;

/** @param {number} gbps */
export function rateText(gbps) {
  /** @type {[number, string]} */
  const [scale, prefix] = gbps >= 1 ? [1, "G"] : gbps >= 1e-3 ? [1e3, "M"] : [1e6, "k"];

  return `${Number((gbps * scale).toPrecision(3))} ${prefix}b/s`;
}

/** @param {number} share */
export const percentText = (share) => `${Math.round(100 * share)}%`;
