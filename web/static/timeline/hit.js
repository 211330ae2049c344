// Finds what is drawn at a point of the tracks.
import { duration, count } from "../js/format.js";
import { firstAfter } from "./lanes.js";
import { whole } from "./paint-buckets.js";
import { topOf, visibleBlocks } from "./sheet.js";
/** @import {Piece} from "./lanes.js" */
/** @import {Model} from "./model.js" */
/** @import {Row} from "./rows.js" */

/**
 * @typedef {object} Hit
 * @property {string} title
 * @property {string[]} lines
 * @property {Record<string, string | number> | null} query asks the server for the event; a prediction has none
 */

/**
 * @param {Model} model
 * @param {number} x
 * @param {number} y
 * @returns {Hit | undefined}
 */
export function hitAt(model, x, y) {
  const block = visibleBlocks(model, 0).findLast((each) => y >= topOf(model, each) && y < topOf(model, each) + each.height);
  const row = block?.rows.find((each) => y < topOf(model, each) + each.height + 1) ?? block?.rows.at(-1);
  if (!block || !row) return undefined;
  const time = model.timeAt(x);
  const depth = (y - topOf(model, row)) / row.height;
  // A mark is wider than the work that it stands for.
  if (depth < 0 && block.marks.length > 0) return block.marks.map((lane) => hitEvent(model, { ...row, lane }, time, 6, 1)).find(Boolean);
  const gap = row.gaps ? hitGap(model, row.gaps, time) : undefined;
  return hitEvent(model, row, time, 3, gap ? depth : 1) ?? gap;
}

/**
 * @param {Model} model
 * @param {number} lane
 * @param {number} time
 * @returns {Piece | undefined}
 */
function pieceAt(model, lane, time) {
  const pieces = model.lanes.get(lane);
  return pieces && (time >= pieces.newest.from && time < pieces.newest.to ? pieces.newest : pieces.widest);
}

/**
 * @param {Model} model
 * @param {Row} row
 * @param {number} time
 * @param {number} slack how many pixels off a thin event may be
 * @param {number} depth how far down the row the point is, from 0 to 1
 * @returns {Hit | undefined}
 */
function hitEvent(model, { lane, kind, block }, time, slack, depth) {
  const piece = pieceAt(model, lane, time);
  const { spans, buckets } = piece ?? {};
  const reach = slack * model.scale;
  const titleOf = (/** @type {string} */ text) => (kind === "held" && model.config.causes.find(({ code }) => code === text)?.label) || text || "At work";
  if (spans) {
    let [found, nearest] = [-1, Infinity];
    for (let i = firstAfter(spans, time - reach); i < spans.starts.length && spans.starts[i] <= time + reach; i++) {
      const distance = Math.max(spans.starts[i] - time, time - spans.ends[i], 0);
      if (distance < nearest && (distance === 0 || spans.ends[i] - spans.starts[i] < 2 * reach)) [found, nearest] = [i, distance];
    }
    if (found < 0) return undefined;
    const note = block.predicted ? ", predicted" : kind === "projections" ? " on the GPU" : "";
    const lines = [duration(spans.ends[found] - spans.starts[found]) + note];
    return { title: titleOf(spans.texts[found]), lines, query: block.predicted ? null : { id: `${lane}.${spans.first + found}` } };
  }
  if (!piece || !buckets) return undefined;
  const at = Math.floor((time - piece.from) / buckets.ns);
  const offsets = Array.from({ length: 2 * slack + 1 }, (_, i) => (i % 2 ? (i + 1) / 2 : -i / 2));
  const found = offsets.map((offset) => at + offset).find((i) => buckets.fill[i] && depth >= 0.85 - buckets.fill[i] / whole);
  if (found === undefined) return undefined;
  const from = piece.from + found * buckets.ns;
  return {
    title: titleOf(buckets.texts[found]),
    lines: buckets.fill[found] === whole ? ["Click for its details"] : [`The longest event in ${duration(buckets.ns)} that are ${percent(buckets.fill[found])} full`, "Zoom in to see each event"],
    query: { pick: "longest", lanes: lane, from, to: from + buckets.ns },
  };
}

/**
 * @param {Model} model
 * @param {number} lane
 * @param {number} time
 * @returns {Hit | undefined}
 */
function hitGap(model, lane, time) {
  const piece = pieceAt(model, lane, time);
  const { spans, buckets } = piece ?? {};
  const { causes } = model.config;
  if (spans) {
    const i = firstAfter(spans, time);
    const cause = causes[spans.causes?.[i] ?? 0];
    if (!(spans.starts[i] <= time) || model.state.hidden.includes(cause.code)) return undefined;
    const lines = [`Idle for ${duration(spans.ends[i] - spans.starts[i])}`, spans.texts[i]].filter(Boolean);
    return { title: cause.label, lines, query: { id: `${lane}.${spans.first + i}` } };
  }
  if (!piece || !buckets) return undefined;
  const at = Math.floor((time - piece.from) / buckets.ns);
  const present = causes.filter(({ code }) => buckets.causes[code]?.[at] && !model.state.hidden.includes(code));
  if (present.length === 0) return undefined;
  present.sort((a, b) => buckets.causes[b.code][at] - buckets.causes[a.code][at]);
  const from = piece.from + at * buckets.ns;
  return {
    title: `Gaps in these ${duration(buckets.ns)}`,
    lines: present.map(({ code, label }) => `${label}: ${percent(buckets.causes[code][at])}`),
    query: { pick: "longest", lanes: lane, from, to: from + buckets.ns },
  };
}

/**
 * @param {number} fill
 * @returns {string}
 */
function percent(fill) {
  return fill <= 2 ? "under 1%" : `${count(Math.round((100 * fill) / whole))}%`;
}
