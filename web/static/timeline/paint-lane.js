// Draws one lane: events one by one where there is room, else buckets.
import { covers } from "./lanes.js";
import { paintBuckets, paintGapBuckets } from "./paint-buckets.js";
import { paintGaps, paintSpans } from "./paint-spans.js";
/** @import {Piece} from "./lanes.js" */
/** @import {Scene} from "./scene.js" */
/** @import {LaneKind} from "./types.js" */

/** @typedef {{kind: LaneKind, top: number, height: number}} Band */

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
