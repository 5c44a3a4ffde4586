// Leads clicks, forms and keys to their actions, and starts the page.
import { CHANGING, LOOKING } from "./actions.js";
import { byId } from "./dom.js";
import { listenToMapKeys } from "./map_keys.js";
import { keepPolling } from "./polling.js";
import { onSystemTheme } from "./settings.js";
import { changed, changes, report, state } from "./state.js";
import { showAll } from "./view.js";

/** @type {Record<string, string | undefined>} */
const SHORTCUTS = { Escape: "escape", "/": "search", p: "pause", s: "step", w: "why", "?": "keys" };

/** @type {(action: string, name: string) => Promise<void>} */
async function act(action, name) {
  if (action in CHANGING && state.session.read_only) return;
  state.notice = "";
  changed();
  try {
    await (CHANGING[action] ?? LOOKING[action])(name);
  } catch (error) {
    report(error);
  }
  changed();
}

/** @param {Event} event */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

document.addEventListener("click", (event) => {
  const control = targetOf(event).closest("[data-action]:not(form)");

  if (control && !control.hasAttribute("aria-disabled"))
    act(control.getAttribute("data-action") ?? "", control.getAttribute("data-name") ?? "");
});

document.addEventListener("submit", (event) => {
  const { action } = targetOf(event).dataset;

  if (!action) return;
  event.preventDefault();
  act(action, "");
});

document.addEventListener("keydown", (event) => {
  const action = SHORTCUTS[event.key];

  if (event.key === "Escape" && targetOf(event).matches("input")) targetOf(event).blur();
  if (
    !action ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    targetOf(event).closest("input, dialog")
  )
    return;
  event.preventDefault();
  act(action, "");
});

listenToMapKeys(byId("map"));
onSystemTheme(changed);
changes.addEventListener("change", showAll);
showAll();
keepPolling().catch(report);
