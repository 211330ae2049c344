import { laneOf } from "./model.js";
import { make } from "./parts.js";
import { rowOf, topOf } from "./sheet.js";
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Mention} from "./types.js" */

/**
 * Draws the eye to an event with a ring that closes on it. A run opens at its fault, so without
 * this "Show me" would seem to do nothing.
 * @param {Model} model
 * @param {Parts} parts
 * @param {Mention} event
 */
export function ping(model, parts, event) {
  const row = rowOf(model, laneOf(event.id));
  if (!row) return;
  const { view } = model.state;
  const left = (Math.max(event.from, view.from) - view.from) / model.scale;
  const right = (Math.min(event.to, view.to) - view.from) / model.scale;
  const ring = make("div", { className: "tl-ping" });
  Object.assign(ring.style, { translate: `${left}px ${topOf(model, row)}px`, width: `${Math.max(right - left, 1)}px`, height: `${row.height}px` });
  ring.addEventListener("animationend", () => ring.remove());
  parts.get("tracks").after(ring);
}
