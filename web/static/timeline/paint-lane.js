// Draws one lane: events one by one where there is room, else buckets. In a row of buckets work
// rises from below and gaps hang from above, each as far as its share of the time.
import { covers, firstAfter } from "./lanes.js";
/** @import {Buckets, Piece, Spans} from "./lanes.js" */
/** @import {Scene} from "./scene.js" */
/** @import {LaneKind} from "./types.js" */

/** @typedef {{kind: LaneKind, top: number, height: number}} Band */

/** The least width that is given a text. */
const labelled = 28;
/** The opacity of what a search does not match. */
const dimmed = 0.2;
/** The fill of a bucket that lies within one event. */
export const whole = 255;

/**
 * @param {Scene} scene
 * @param {number} lane
 * @param {Band} band
 */
export function paintLane(scene, lane, band) {
  eachPiece(scene, lane, (piece) => {
    if (piece.spans) (band.kind === "gaps" ? paintGaps : paintSpans)(scene, piece.spans, band);
    else if (piece.buckets) (band.kind === "gaps" ? paintGapBuckets : paintBuckets)(scene, piece, piece.buckets, band);
  });
  scene.pen.globalAlpha = 1;
}

/**
 * Draws a lane's newest piece and, where that does not reach, its widest.
 * @param {Scene} scene
 * @param {number} lane
 * @param {(piece: Piece) => void} draw
 */
export function eachPiece(scene, lane, draw) {
  const pieces = scene.model.lanes.get(lane);
  if (!pieces) return;
  const { newest, widest } = pieces;
  draw(newest);
  if (widest === newest || covers(newest, scene.view)) return;
  for (const [left, right] of [[0, scene.x(Math.max(newest.from, widest.from))], [scene.x(newest.to), scene.x(widest.to)]]) {
    if (right > left && right > 0 && left < scene.width) scene.clipped(left, 0, right - left, scene.height, () => draw(widest));
  }
}

/**
 * @param {Scene} scene
 * @returns {(text: string) => number} the opacity of an event of that name
 */
function emphasis({ model }) {
  if (!model.state.find) return () => 1;
  // A # in the search stands for a number, and a range's buckets have one for each of theirs.
  const pattern = model.state.find.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/#?\d+\b|#/g, (number) => `(?:${number === "#" ? "#?\\d+" : number}|#)`);
  const matcher = new RegExp(pattern, "i");
  return (text) => (matcher.test(text) || text === model.state.found ? 1 : dimmed);
}

/**
 * @param {Scene} scene
 * @param {Spans} spans
 * @param {Band} band
 */
function paintSpans(scene, spans, band) {
  const { pen, theme, view } = scene;
  const opacity = emphasis(scene);
  for (let i = firstAfter(spans, view.from); i < spans.starts.length && spans.starts[i] <= view.to; i++) {
    const left = Math.max(scene.x(spans.starts[i]), -2);
    const width = Math.min(scene.x(spans.ends[i]), scene.width + 2) - left;
    const fill = theme.fill(band.kind, spans.texts[i]);
    // Thinner than a pixel, it is paler, or a row that is mostly idle would look busy.
    pen.globalAlpha = opacity(spans.texts[i]) * Math.min(0.5 + (spans.ends[i] - spans.starts[i]) * scene.pixelsPerNs, 1);
    pen.fillStyle = fill;
    // A hair between neighbours keeps those of one colour apart.
    pen.fillRect(left, band.top, width > 3 ? width - 1 / theme.ratio : Math.max(width, 1), band.height);
    if (width >= labelled) label(scene, spans.texts[i], left, width, band, fill);
  }
}

/**
 * @param {Scene} scene
 * @param {string} text
 * @param {number} left
 * @param {number} width
 * @param {Band} band
 * @param {string} fill
 */
function label(scene, text, left, width, band, fill) {
  const start = Math.max(left, 0) + 4;
  const faint = scene.pen.globalAlpha < 1;
  scene.pen.fillStyle = faint ? scene.theme.color("text") : scene.theme.ink(band.kind, fill);
  if (faint) scene.pen.globalAlpha = 0.45;
  scene.pen.fillText(scene.fitName(text, Math.min(left + width, scene.width) - start - 3), start, band.top + band.height / 2 + 0.5);
}

/** @type {Record<string, (culprit: string) => string>} */
const gapCaptions = {
  "default-stream": (culprit) => `held by ${culprit || "the default stream"}`,
  event: (culprit) => (culprit ? `waits for ${culprit}` : "waits for an event"),
  room: (culprit) => (culprit ? `no room beside ${culprit}` : "no room on the GPU"),
  launch: () => "launch latency",
  "host-blocked": (culprit) => `thread blocked in ${culprit || "a call"}`,
  "host-busy": () => "thread busy elsewhere",
  input: () => "waiting for input",
};

/**
 * @param {Scene} scene
 * @param {Spans} spans
 * @param {Band & {onDefaultStream?: boolean}} band
 */
function paintGaps(scene, spans, band) {
  const { pen, theme, view, model } = scene;
  const opacity = model.state.find ? 0.35 : 1;
  for (let i = firstAfter(spans, view.from); i < spans.starts.length && spans.starts[i] <= view.to; i++) {
    const cause = model.config.causes[spans.causes?.[i] ?? 0].code;
    const left = Math.max(scene.x(spans.starts[i]), 0);
    const width = Math.min(scene.x(spans.ends[i]), scene.width) - left;
    if (width <= 0 || model.state.hidden.includes(cause)) continue;
    pen.globalAlpha = opacity;
    pen.fillStyle = theme.hatch(cause);
    pen.fillRect(left, band.top, width, band.height);
    if (width < 70) continue;
    const caption = cause === "default-stream" && band.onDefaultStream ? "waits for all other streams" : gapCaptions[cause]?.(spans.texts[i]);
    const text = scene.fit(caption ?? "", width - 20);
    if (text) scene.captions.push(() => paintCaption(scene, text, left + width / 2, band.top + band.height / 2, cause, opacity));
  }
}

/**
 * @param {Scene} scene
 * @param {string} text
 * @param {number} x of its middle
 * @param {number} y
 * @param {string} cause
 * @param {number} opacity
 */
function paintCaption(scene, text, x, y, cause, opacity) {
  const length = scene.measure(text);
  const quiet = cause === "host-busy" || cause === "input";
  if (cause !== "input") scene.box("surface", x - length / 2 - 4, y - 6.5, length + 8, 13, quiet ? 0.5 : 0.92 * opacity);
  scene.pen.globalAlpha = opacity;
  scene.pen.fillStyle = scene.theme.color(quiet ? "muted" : "text");
  scene.pen.fillText(text, x - length / 2, y + 0.5);
  scene.pen.globalAlpha = 1;
}

/**
 * @param {Scene} scene
 * @param {Piece} piece
 * @param {number} ns a bucket
 * @param {number} count
 * @returns {[number, number]} the first bucket in view, and the one after the last
 */
export function bucketsInView({ view }, piece, ns, count) {
  return [Math.max(0, Math.floor((view.from - piece.from) / ns)), Math.min(count, Math.ceil((view.to - piece.from) / ns))];
}

/**
 * Neighbours that look alike are drawn as one. A stretch within a single event is solid and gets
 * its name; where events come and go it is paler.
 * @param {Scene} scene
 * @param {Piece} piece
 * @param {Buckets} buckets
 * @param {Band} band
 */
function paintBuckets(scene, piece, { ns, fill, texts }, band) {
  const { pen, theme } = scene;
  const opacity = emphasis(scene);
  const least = band.kind === "work" || band.kind === "busy" ? 2 : 4;
  const heightOf = (/** @type {number} */ i) => fill[i] && Math.max(least, Math.round((fill[i] * band.height) / whole));
  const [first, end] = bucketsInView(scene, piece, ns, fill.length);
  let painted = "";
  for (let i = first, next = first; i < end; i = next) {
    const height = heightOf(i);
    do next++;
    while (next < end && texts[next] === texts[i] && heightOf(next) === height && (fill[next] === whole) === (fill[i] === whole));
    if (height === 0) continue;
    const color = theme.fill(band.kind, texts[i]);
    const left = scene.x(piece.from + i * ns);
    const width = Math.max(scene.x(piece.from + next * ns) - left, 1 / theme.ratio);
    if (color !== painted) pen.fillStyle = painted = color;
    pen.globalAlpha = opacity(texts[i]) * (fill[i] === whole ? 1 : 0.8);
    pen.fillRect(left, band.top + band.height - height, width, height);
    if (width >= labelled && fill[i] === whole) {
      label(scene, texts[i], left, width, band, color);
      painted = "";
    }
  }
}

/** The order in which causes are stacked: the faults first, so that they lie along one edge. */
export const stacking = ["default-stream", "host-blocked", "room", "event", "launch", "host-busy", "unknown", "input"];

/**
 * @param {Scene} scene
 * @param {Piece} piece
 * @param {Buckets} buckets
 * @param {Band} band
 */
function paintGapBuckets(scene, piece, { ns, causes }, band) {
  const shown = stacking.filter((cause) => causes[cause] && !scene.model.state.hidden.includes(cause));
  if (shown.length === 0) return;
  const [first, end] = bucketsInView(scene, piece, ns, causes[shown[0]].length);
  scene.pen.globalAlpha = scene.model.state.find ? 0.35 : 1;
  const layers = shown.map((cause) => ({ values: causes[cause], fill: scene.theme.hatch(cause) }));
  paintStack(scene, layers, { from: piece.from, ns, first, end }, { base: band.top, reach: band.height, most: whole });
}

/**
 * Stacks series of buckets from a base line. Each layer is one outline, laid over those beyond it.
 * @param {Scene} scene
 * @param {{values: ArrayLike<number>, fill: string | CanvasPattern}[]} layers
 * @param {{from: number, ns: number, first: number, end: number}} buckets
 * @param {{base: number, reach: number, most: number}} axis a sum of most lies at base + reach
 */
export function paintStack(scene, layers, { from, ns, first, end }, { base, reach, most }) {
  if (end <= first) return;
  const { pen } = scene;
  const sums = new Float32Array(end - first);
  for (const { values } of layers) {
    for (let i = first; i < end; i++) sums[i - first] += values[i];
  }
  for (const { values, fill } of layers.toReversed()) {
    let y = base;
    pen.beginPath();
    pen.moveTo(scene.x(from + first * ns), y);
    for (let i = first; i < end; i++) {
      const next = base + Math.round(reach * Math.min(sums[i - first] / most, 1));
      sums[i - first] -= values[i];
      if (next === y) continue;
      const x = scene.x(from + i * ns);
      pen.lineTo(x, y);
      pen.lineTo(x, (y = next));
    }
    pen.lineTo(scene.x(from + end * ns), y);
    pen.lineTo(scene.x(from + end * ns), base);
    pen.fillStyle = fill;
    pen.fill();
  }
}
