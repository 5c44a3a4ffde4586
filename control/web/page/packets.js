// Captures of one cable: decoded for its panel, or as a file for Wireshark.
import { html } from "./dom.js";
import { send } from "./server.js";
import { changed, startJob, state } from "./state.js";

export const SHOWN_PACKETS = 50;
export const DOWNLOAD = { count: 1000, duration_s: 5 };

/** @param {string} port */
export function watchPackets(port) {
  state.packets = [];
  startJob("packets", port, async (signal) => {
    const response = await send(
      "v1/capture",
      { ports: [port], format: "json", count: SHOWN_PACKETS },
      signal,
    );
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";

    for (
      let part = await reader?.read();
      part?.value && !signal.aborted;
      part = await reader?.read()
    ) {
      const lines = (rest + part.value).split("\n");

      rest = lines.pop() ?? "";
      state.packets.push(...lines.map((line) => JSON.parse(line)));
      changed();
    }
  });
}

/** @param {string} port */
export function downloadCapture(port) {
  startJob("download", port, async (signal) => {
    const response = await send(
      "v1/capture",
      { ports: [port], lossless: true, ...DOWNLOAD },
      signal,
    );
    const href = URL.createObjectURL(await response.blob());

    html("a", { href, download: `${port.replace(/[/:]/g, "-")}.pcapng` }).click();
    URL.revokeObjectURL(href);
  });
}
