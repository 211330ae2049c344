// The tracks' names, with their buttons to fold and to pin. They are elements, so that keys and screen readers reach them.
import { toggle } from "./model.js";
import { make } from "./parts.js";
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Block} from "./rows.js" */

/**
 * @param {Model} model
 * @param {Parts} parts
 */
export function showHeads(model, parts) {
  const render = () => {
    const { blocks, pinnedHeight } = model.sheet;
    const focused = document.activeElement instanceof HTMLElement && parts.root.contains(document.activeElement) && document.activeElement.dataset.control;
    parts.get("pinned").replaceChildren(...blocks.filter(({ pinned }) => pinned).map((block) => head(model, block)));
    parts.get("pinned").style.height = `${pinnedHeight}px`;
    parts.get("heads").replaceChildren(...blocks.filter(({ pinned }) => !pinned).map((block) => head(model, block)));
    if (focused) /** @type {HTMLElement | null} */ (parts.root.querySelector(`[data-control="${focused}"]`))?.focus({ preventScroll: true });
  };
  model.watch(["pinned", "toggled", "mended", "finding"], render);
  render();
}

/**
 * @param {Model} model
 * @param {Block} block
 * @returns {HTMLElement}
 */
function head(model, block) {
  const { id, label, detail, track, open, predicted } = block;
  const texts = [make("span", {}, label), make("small", {}, detail)];
  const properties = { className: "tl-name", title: `${label} ${detail}`.trim() };
  const name = open === undefined ? make("div", properties, ...texts) : make("button", { ...properties, type: "button", ariaExpanded: String(open) }, ...texts);
  if (open !== undefined) {
    name.dataset.control = `fold-${id}`;
    name.addEventListener("click", () => model.update({ toggled: toggle(model.state.toggled, id) }, "replace"));
  }
  const element = make("div", { className: "tl-head" }, name);
  element.classList.toggle("tl-group", !track);
  element.classList.toggle("tl-predicted", Boolean(predicted));
  element.classList.toggle("tl-default", track?.kind === "default" && !predicted);
  element.classList.toggle("tl-harmful", track?.kind === "default" && !predicted && model.defaultStreamHarms);
  Object.assign(element.style, { top: `${block.top}px`, height: `${block.height}px` });
  if (track && block.marks.length > 0) element.style.paddingTop = "9px";
  if (track && !predicted) element.append(pin(model, block));
  return element;
}

/**
 * @param {Model} model
 * @param {Block} block
 * @returns {HTMLElement}
 */
function pin(model, { id, label, pinned }) {
  const button = make("button", { type: "button", className: "tl-pin", title: pinned ? "Unpin" : "Pin to the top", ariaLabel: `Pin ${label}`, ariaPressed: String(pinned) });
  button.append(/** @type {HTMLTemplateElement} */ (document.getElementById("timeline-pin")).content.cloneNode(true));
  button.dataset.control = `pin-${id}`;
  button.addEventListener("click", () => model.update({ pinned: toggle(model.state.pinned, id) }, "replace"));
  return button;
}
