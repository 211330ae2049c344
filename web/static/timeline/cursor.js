import { exactTime } from "./paint-ruler.js";
import { make } from "./parts.js";
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */

/**
 * Follows the pointer with a line through all tracks, to see what coincides, and gives its time on
 * the ruler. They are elements, so that no canvas is redrawn.
 * @param {Model} model
 * @param {Parts} parts
 */
export function showCursor(model, parts) {
  const line = make("div", { className: "tl-cursor", hidden: true });
  const time = make("span", { className: "tl-cursor-time", hidden: true, ariaHidden: "true" });
  parts.get("tracks").after(line);
  parts.get("ruler").after(time);
  const hide = () => void (line.hidden = time.hidden = true);

  const follow = (/** @type {PointerEvent} */ { offsetX: x, buttons }) => {
    if (buttons) return hide();
    const { width, height } = model.state;
    // No more digits than a pixel tells apart.
    const grain = 10 ** Math.max(Math.floor(Math.log10(model.scale)), 0);
    time.textContent = exactTime(Math.round((model.timeAt(x) - model.origin) / grain) * grain);
    time.style.translate = x > width - 120 ? `calc(${x}px - 100%)` : `${x}px`;
    Object.assign(line.style, { translate: `${x}px`, height: `${height}px` });
    line.hidden = time.hidden = false;
  };
  for (const canvas of [parts.get("tracks"), parts.get("ruler")]) {
    canvas.addEventListener("pointermove", follow);
    canvas.addEventListener("pointerleave", hide);
  }
  model.watch(["view"], hide);
}
