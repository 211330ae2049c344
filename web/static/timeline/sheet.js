// Finds places on the sheet that rows.js arranges.
/** @import {Model} from "./model.js" */
/** @import {Block, Row} from "./rows.js" */
/** @import {Track} from "./types.js" */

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
  return model.sheet.rows.find((row) => (row.lane === lane || row.gaps === lane) && row.block.track) ?? model.sheet.rows.find((row) => row.lane === lane || row.gaps === lane);
}

/**
 * @param {Model} model
 * @param {number} lane
 * @returns {Block | undefined} its track or, where that is folded away, the heading that unfolds it
 */
export function blockOf(model, lane) {
  const holds = (/** @type {Track | undefined} */ track) => track?.lanes.some(({ id }) => id === lane);
  const blocks = model.sheet.blocks.filter(({ predicted }) => !predicted);
  return blocks.find(({ track }) => holds(track))
    ?? blocks.findLast(({ members }) => members?.some(holds))
    ?? blocks.find(({ group, members }) => members && [group.busy, group.held].includes(lane));
}
