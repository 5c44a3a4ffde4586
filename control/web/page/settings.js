// Light or dark, and the size of text. Both are kept for as long as the tab is open.
import { byId, show } from "./dom.js";
import { button } from "./widgets.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const { classList } = document.documentElement;

/** @param {boolean} canShare */
export function showSettings(canShare) {
  const theme = sessionStorage.getItem("dark");

  classList.toggle("dark", theme ? theme === "true" : prefersDark.matches);
  classList.toggle("large", sessionStorage.getItem("large") === "true");
  show(
    byId("settings"),
    button("Dark", "setting", { name: "dark", pressed: classList.contains("dark") }),
    button("Large", "setting", {
      name: "large",
      pressed: classList.contains("large"),
      title: "For a projector",
    }),
    button("Keys", "keys"),
    canShare && button("Share", "share", { title: "Show an address that can only watch" }),
  );
}

/** @param {string} name */
export const toggleSetting = (name) =>
  sessionStorage.setItem(name, String(!classList.contains(name)));

/** @param {() => void} changed */
export const onSystemTheme = (changed) => prefersDark.addEventListener("change", changed);
