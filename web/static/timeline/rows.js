// Arranges groups, tracks and lanes from top to bottom.
import { predictedLane } from "./mended.js";
/** @import {Model} from "./model.js" */
/** @import {Group, Lane, LaneKind, Track} from "./types.js" */

/**
 * A block is a group's heading or a track.
 * @typedef {object} Block
 * @property {string} id
 * @property {string} label
 * @property {string} detail
 * @property {Group} group
 * @property {Track} [track] is absent from a heading
 * @property {boolean} [open] is absent where there is nothing to fold
 * @property {boolean} [pinned]
 * @property {boolean} [predicted]
 * @property {number[]} marks the lanes of default-stream work to mark above it
 * @property {Row[]} rows
 * @property {number} top
 * @property {number} height
 *
 * A row draws one lane, over a lane of gaps or 0.
 * @typedef {{lane: number, kind: LaneKind, gaps: number, top: number, height: number, block: Block}} Row
 * @typedef {{blocks: Block[], rows: Row[], pinnedHeight: number, height: number}} Sheet
 */

const headingHeight = 24;
export const markHeight = 9;
const padding = 3;

/**
 * @param {Model} model
 * @returns {Sheet}
 */
export function arrange(model) {
  const { groups } = model.layout;
  const { pinned, toggled } = model.state;
  const defaults = defaultsOf(groups);
  const isOpen = (/** @type {string} */ id, /** @type {boolean} */ byDefault) => byDefault !== toggled.includes(id);
  /** @type {Block[]} */
  const above = [];
  /** @type {Block[]} */
  const below = [];
  const predicted = predictedBlocks(model, defaults.streamHeight);
  for (const group of groups) {
    const heading = headingBlock(group, isOpen(group.id, defaults.opensGroup(group)));
    below.push(heading);
    for (const track of group.tracks) {
      const block = trackBlock(group, track, isOpen(track.id, defaults.opensTrack(track)), defaults.streamHeight);
      block.pinned = pinned.includes(track.id);
      if (block.pinned && group.gpu && groups.filter(({ gpu }) => gpu).length > 1) block.detail = group.label;
      if (block.pinned) above.push(block);
      else if (heading.open) below.push(block);
    }
    if (predicted[0]?.group === group) below.push(...predicted);
  }
  above.sort((a, b) => pinned.indexOf(a.id) - pinned.indexOf(b.id));

  const blocks = [...above, ...below];
  let height = 0;
  for (const block of blocks) {
    block.top = height;
    for (const row of block.rows) row.top += height;
    height += block.height;
  }
  return { blocks, rows: blocks.flatMap(({ rows }) => rows), pinnedHeight: above.reduce((sum, block) => sum + block.height, 0), height };
}

/**
 * Decides what is open at first. It goes by the run alone, so that an address means the same on every screen.
 * @param {Group[]} groups
 * @returns {{streamHeight: number, opensGroup: (group: Group) => boolean, opensTrack: (track: Track) => boolean}}
 */
function defaultsOf(groups) {
  const tracks = groups.flatMap((group) => group.tracks);
  const streams = tracks.filter(({ kind }) => kind !== "thread").length;
  const threads = tracks.length - streams;
  const launchers = tracks.filter(({ launches }) => launches).length;
  return {
    streamHeight: streams > 24 ? 15 : streams > 8 ? 19 : 24,
    opensGroup: (group) => tracks.length <= 48 || group === groups.find(({ gpu }) => gpu === group.gpu),
    opensTrack: ({ kind, lanes, launches }) => {
      if (kind === "thread") return lanes.length <= 12 && (threads <= 6 || (Boolean(launches) && launchers <= 12));
      return lanes.length <= 9 && (streams <= 3 || lanes[2]?.kind === "work");
    },
  };
}

/**
 * @param {Track} track
 * @returns {number[]}
 */
function defaultStreamLanes({ kind, lanes }) {
  return kind === "default" ? lanes.filter((lane) => lane.kind === "work").map(({ id }) => id) : [];
}

/**
 * A folded GPU still shows when it is at work, and its default stream's marks.
 * @param {Group} group
 * @param {boolean} open
 * @returns {Block}
 */
function headingBlock(group, open) {
  const count = `${group.tracks.length} ${group.gpu ? "stream" : "thread"}${group.tracks.length === 1 ? "" : "s"}`;
  /** @type {Block} */
  const block = { id: group.id, label: group.label, detail: open ? group.detail : count, group, open, marks: [], rows: [], top: 0, height: headingHeight };
  if (group.gpu && !open) {
    block.marks = group.tracks.flatMap(defaultStreamLanes);
    block.rows = [{ lane: group.busy, kind: "busy", gaps: 0, top: padding + markHeight, height: 15, block }];
    block.height = 2 * padding + markHeight + 16;
  }
  return block;
}

/**
 * @param {Group} group
 * @param {Track} track
 * @param {boolean} open
 * @param {number} streamHeight
 * @returns {Block}
 */
function trackBlock(group, track, open, streamHeight) {
  const lanes = track.lanes.filter(({ kind }) => kind !== "gaps");
  const essential = essentialLanes(lanes);
  const detail = ["blocking", "non-blocking"].includes(track.kind) ? track.kind : track.kind === "unknown" ? "kind unknown" : "";
  /** @type {Block} */
  const block = { id: track.id, label: track.label, detail, group, track, marks: defaultStreamLanes(track), rows: [], top: 0, height: 0 };
  if (essential.length < lanes.length) block.open = open;
  let top = padding + (block.marks.length > 0 ? markHeight : 0);
  for (const { id, kind } of open ? lanes : essential) {
    const first = group.gpu && block.rows.length === 0;
    const height = first ? streamHeight : 15;
    block.rows.push({ lane: id, kind, gaps: first ? track.lanes[0].id : 0, top, height, block });
    top += height + 1;
  }
  block.height = top + padding;
  return block;
}

/**
 * @param {Lane[]} lanes
 * @returns {Lane[]} those that a folded track keeps: its work or its calls and, of a deep stack of ranges, the top
 */
function essentialLanes(lanes) {
  const main = lanes.find(({ kind }) => kind === "work" || kind === "calls") ?? lanes[0];
  return lanes.length > 6 && main !== lanes[0] ? [lanes[0], main] : [main];
}

/**
 * @param {Model} model
 * @param {number} streamHeight
 * @returns {Block[]} a heading and the streams of the prediction, which follow the last GPU that it is about
 */
function predictedBlocks(model, streamHeight) {
  const preview = model.state.mended && model.finding?.preview;
  if (!preview) return [];
  const streams = new Set(preview.ops.map(({ stream }) => stream));
  const blocks = model.layout.groups.filter(({ gpu }) => gpu).flatMap((group) =>
    group.tracks.filter(({ owner }) => streams.has(owner)).map((track) => {
      /** @type {Block} */
      const block = { id: `predicted-${track.id}`, label: track.label, detail: "predicted", group, track, predicted: true, marks: [], rows: [], top: 0, height: streamHeight + 2 * padding + 1 };
      block.rows.push({ lane: predictedLane(track.owner), kind: "work", gaps: 0, top: padding, height: streamHeight, block });
      return block;
    }));
  const group = blocks.at(-1)?.group;
  if (!group) return [];
  return [{ id: "predicted", label: "Prediction", detail: "after the fix", group, predicted: true, marks: [], rows: [], top: 0, height: headingHeight }, ...blocks];
}

/**
 * @param {Model} model
 * @param {Row | Block} part
 * @returns {number} its top on the canvas
 */
export function topOf(model, part) {
  return part.top - (("block" in part ? part.block : part).pinned ? 0 : model.state.scroll);
}

/**
 * @param {Model} model
 * @param {number} margin in pixels
 * @returns {Block[]} those on the canvas, the pinned ones last
 */
export function visibleBlocks(model, margin) {
  const visible = model.sheet.blocks.filter((block) => topOf(model, block) + block.height > -margin && topOf(model, block) < model.state.height + margin);
  return [...visible.filter(({ pinned }) => !pinned), ...visible.filter(({ pinned }) => pinned)];
}

/**
 * @param {Model} model
 * @param {number} lane
 * @returns {Row | undefined} undefined where it is folded away
 */
export function rowOf(model, lane) {
  return model.sheet.rows.find((row) => (row.lane === lane || row.gaps === lane) && row.block.track) ?? model.sheet.rows.find((row) => row.lane === lane);
}

/**
 * @param {Model} model
 * @param {number} lane
 * @returns {Block | undefined} its track or, where that is folded away, its group's heading
 */
export function blockOf(model, lane) {
  const holds = (/** @type {Track | undefined} */ track) => track?.lanes.some(({ id }) => id === lane);
  const blocks = model.sheet.blocks.filter(({ predicted }) => !predicted);
  return blocks.find(({ track }) => holds(track)) ?? blocks.find(({ group, track }) => !track && (group.busy === lane || group.tracks.some(holds)));
}
