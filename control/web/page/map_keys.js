// The map is one stop for Tab, and the arrow keys move within it to whatever is nearest that way.
import { centreOf } from "./chart.js";

/** @type {Record<string, [number, number] | undefined>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Element} map */
const stopsOf = (map) => /** @type {SVGElement[]} */ ([...map.querySelectorAll("[tabindex]")]);

// Height counts for more, so that left and right keep to the row, and up and down reach the next.
/** @type {(from: Element, to: Element, direction: [number, number]) => number} */
function distance(from, to, [right, down]) {
  const [a, b] = [from, to].map((stop) => centreOf(stop.getBoundingClientRect()));
  const [dx, dy] = [b.x - a.x, b.y - a.y];

  if (dx * right + dy * down < 10) return Infinity;
  return Math.abs(dx) + 10 * Math.abs(dy);
}

/** @type {(map: Element, stop: Element | undefined) => void} */
export function makeTabStop(map, stop) {
  map.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  stop?.setAttribute("tabindex", "0");
}

/** @type {(map: Element, from: Element, direction: [number, number]) => void} */
function move(map, from, direction) {
  const [nearest] = stopsOf(map)
    .map((stop) => ({ stop, away: distance(from, stop, direction) }))
    .filter(({ away }) => away < Infinity)
    .sort((a, b) => a.away - b.away);

  if (!nearest) return;
  makeTabStop(map, nearest.stop);
  nearest.stop.focus();
}

/** @param {HTMLElement} map */
export function listenToMapKeys(map) {
  map.addEventListener("keydown", (event) => {
    const from = /** @type {Element} */ (event.target);
    const direction = DIRECTIONS[event.key];

    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (direction) move(map, from, direction);
    else if (event.key === "Enter" || event.key === " ")
      from.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    else return;
    event.preventDefault();
  });
}
