// Keeps the address in step with the state, so that Back, reloading and copied links all work.
import { writeAddress } from "./address.js";
import { addressed } from "./model.js";
/** @import {Model, State} from "./model.js" */

/** A gesture ends after so long without a change, unless it is a drag that still holds its button. */
const restMs = 700;
/** Browsers limit how often the address may change. */
const delayMs = 150;

/**
 * @param {Model} model
 * @param {(query: URLSearchParams) => void} restore shows what an address of the history holds
 */
export function keepHistory(model, restore) {
  /** @type {{state: State, push: boolean} | null} */
  let pending = null;
  let timer = 0;
  let movedAt = -Infinity;
  let pressedAt = Infinity;
  addEventListener("pointerdown", () => (pressedAt = performance.now()), true);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (pressedAt = Infinity), true);

  const flush = () => {
    clearTimeout(timer);
    const address = pending && writeAddress(pending.state, model.config.prefix);
    if (address && address !== location.href) history[pending?.push ? "pushState" : "replaceState"](history.state, "", address);
    pending = null;
  };

  model.watch(addressed, (recording) => {
    if (recording === "none") {
      if (pending) pending.state = model.state;
      return;
    }
    const rested = performance.now() - movedAt > restMs && movedAt < pressedAt;
    const push = recording === "step" || (recording === "gesture" && rested);
    if (recording !== "replace") movedAt = recording === "gesture" ? performance.now() : -Infinity;
    if (push) flush();
    pending = { state: model.state, push: push || Boolean(pending?.push) };
    clearTimeout(timer);
    // Changing the address is slow, so a gesture leaves it until it pauses.
    if (recording === "step") flush();
    else timer = setTimeout(flush, delayMs);
  });

  addEventListener("popstate", () => {
    pending = null;
    movedAt = -Infinity;
    restore(new URLSearchParams(location.search));
  });
}

/**
 * Follows links to this page that name a stretch, a finding or a search, without a reload.
 * @param {(query: URLSearchParams) => void} go
 */
export function followLinks(go) {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href]:not([download], [target])");
    if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.origin !== location.origin || link.pathname !== location.pathname || link.getAttribute("href")?.startsWith("#")) return;
    const query = new URLSearchParams(link.search);
    const sameWindow = query.get("range") === new URLSearchParams(location.search).get("range");
    if (!sameWindow || !["from", "finding", "find", "mark"].some((name) => query.has(name))) return;
    event.preventDefault();
    go(query);
  });
}
