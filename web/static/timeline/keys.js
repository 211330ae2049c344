// The keys, which are Perfetto's where it has one.
import { find } from "../js/dom.js";
/** @import {Findings} from "./findings.js" */
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Selector} from "./selector.js" */

/** Of two timelines, the one last pointed at takes the keys. @type {Parts | undefined} */
let active;

/** A tap moves as far as a key held for this long, and a held key starts to glide after it. */
const tapMs = 120;

/**
 * @param {Model} model
 * @param {Parts} parts
 * @param {Selector} selector
 * @param {Findings} findings
 */
export function steerByKeys(model, parts, selector, findings) {
  active ??= parts;
  for (const type of ["pointerenter", "focusin"]) parts.root.addEventListener(type, () => (active = parts));
  const tracks = parts.canvas("tracks");
  const glide = glider(model, tracks);
  /** @type {Record<string, () => void>} */
  const anywhere = {
    f: () => selector.zoomTo(),
    m: () => selector.markSelected(),
    0: () => model.update({ view: model.bounds }, "step"),
    ",": () => selector.step(-1),
    ".": () => selector.step(1),
    "[": () => selector.follow(false),
    "]": () => selector.follow(true),
    n: () => findings.step(1),
    N: () => findings.step(-1),
    "/": () => /** @type {HTMLInputElement} */ (parts.get("search")).select(),
    "?": () => find("#timeline-help", HTMLDialogElement).showModal(),
    Escape: () => {
      selector.clear();
      model.update({ find: "" }, "replace");
    },
  };
  /** @type {Record<string, () => void>} */
  const onTracks = {
    ArrowLeft: () => selector.step(-1),
    ArrowRight: () => selector.step(1),
    ArrowUp: () => selector.stepRow(-1),
    ArrowDown: () => selector.stepRow(1),
    PageUp: () => parts.get("scroller").scrollBy(0, -0.8 * model.state.height),
    PageDown: () => parts.get("scroller").scrollBy(0, 0.8 * model.state.height),
  };

  document.addEventListener("keydown", (event) => {
    // The chooser of findings keeps the focus after a choice, which is just when the keys are wanted.
    const typing = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select:not([data-part]), [contenteditable]");
    // Some layouts make [ and ] with AltGr or Option.
    const chord = (event.ctrlKey && !event.getModifierState("AltGraph")) || event.metaKey || (event.altKey && !"[]".includes(event.key));
    if (active !== parts || typing || chord || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const act = anywhere[event.key] ?? anywhere[event.key.toLowerCase()] ?? (event.target === tracks ? onTracks[event.key] : undefined);
    if (act) act();
    else if (!glide(event)) return;
    if (event.key === "/") parts.get("search").focus();
    event.preventDefault();
  });
}

/**
 * Zooms and pans for as long as W, A, S or D is held. They go by place on the keyboard, not by letter.
 * @param {Model} model
 * @param {HTMLCanvasElement} tracks
 * @returns {(event: KeyboardEvent) => boolean} takes a key press, and says whether it was one of them
 */
function glider(model, tracks) {
  /** @type {number | undefined} */
  let pointerX;
  tracks.addEventListener("pointermove", ({ offsetX }) => (pointerX = offsetX));
  tracks.addEventListener("pointerleave", () => (pointerX = undefined));
  /** @type {Record<string, (ms: number) => void>} */
  const moves = {
    KeyW: (ms) => model.zoom(Math.exp(-0.003 * ms), pointerX),
    KeyS: (ms) => model.zoom(Math.exp(0.003 * ms), pointerX),
    KeyA: (ms) => model.pan(-0.001 * ms * model.state.width),
    KeyD: (ms) => model.pan(0.001 * ms * model.state.width),
  };
  /** For each held key, the moment up to which it has moved the view. @type {Map<string, number>} */
  const held = new Map();
  let frame = 0;
  const advance = (/** @type {number} */ now) => {
    for (const [code, until] of held) {
      if (now <= until) continue;
      moves[code](Math.min(now - until, 50));
      held.set(code, now);
    }
    frame = held.size > 0 ? requestAnimationFrame(advance) : 0;
  };
  document.addEventListener("keyup", ({ code }) => held.delete(code));
  addEventListener("blur", () => held.clear());
  return ({ code }) => {
    if (!(code in moves)) return false;
    if (held.has(code)) return true;
    moves[code](tapMs);
    held.set(code, performance.now() + tapMs);
    frame ||= requestAnimationFrame(advance);
    return true;
  };
}
