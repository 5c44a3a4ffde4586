// Above the map, the way into and out of pods; below it, what its lines mean.
import { byId, html, show, svg } from "./dom.js";
import { arrowShape, crossShape } from "./map_shapes.js";
import { STALL_STEPS } from "./meter.js";
import { button, percentText, rateText } from "./widgets.js";

/** @type {Record<string, string>} */
const STALLS = { infiniband: "waits for credit", ethernet: "paused by PFC", mixed: "stalled" };

/** @type {(look: string, text: string, mark?: SVGElement) => HTMLElement} */
const entry = (look, text, mark) =>
  html(
    "span",
    {},
    svg(
      "svg",
      { viewBox: "0 -9 40 18", class: `line ${look}`, "aria-hidden": "true" },
      svg("path", { d: "M0 0h40", class: "wire" }),
      mark,
    ),
    text,
  );

/** @param {string} look */
const stopped = (look) => arrowShape({ x: 30, y: 0, heading: 0 }, look, true);

/** @param {import("./fabric.js").Fabric} fabric */
export function showLegend({ meter, status }) {
  const { slowdown } = meter.last;

  show(
    byId("legend"),
    entry("load-0", "idle"),
    entry("load-2", "busy"),
    entry(
      "load-4",
      slowdown
        ? "full"
        : `${rateText(Number(meter.fullGbps.toPrecision(2)))} (links are not paced)`,
    ),
    entry(
      "load-1 stall-1",
      `${STALLS[status.link_layer]} ${percentText(STALL_STEPS[0])} of the time`,
      stopped("stall-1"),
    ),
    entry("load-2 stall-2", `${percentText(STALL_STEPS[1])} or more`, stopped("stall-2")),
    status.links.some((link) => link.state === "init") && entry("init", "not yet active"),
    entry("down", "down", crossShape({ x: 20, y: 0 })),
  );
}

/** @param {import("./chart.js").Chart} chart */
export function showPods({ openPod, podCount }) {
  show(
    byId("view"),
    openPod !== null && [
      button("All pods", "pod"),
      button("Previous", "pod", { name: openPod - 1, off: openPod <= 1 }),
      button("Next", "pod", { name: openPod + 1, off: openPod >= podCount }),
      html("span", { class: "label" }, `Pod ${openPod} of ${podCount}`),
    ],
  );
}
