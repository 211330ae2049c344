import { readAddress } from "./address.js";
import { TimelineElement } from "./element.js";
import { padded } from "./model.js";
/** @import {Model} from "./model.js" */
/** @import {Interval} from "./types.js" */

/** <timeline-pair>: makes the timelines in it zoom together, lined up at the starts of their windows. */
export class PairElement extends HTMLElement {
  async connectedCallback() {
    const elements = [...this.children].filter((child) => child instanceof TimelineElement);
    const [first, second] = await Promise.all(elements.map((element) => element.model()));
    if (first && second) link(first, second);
  }
}

/**
 * @param {Interval} interval
 * @param {number} by
 * @returns {Interval}
 */
function shifted({ from, to }, by) {
  return { from: from + by, to: to + by };
}

/**
 * @param {Model} first
 * @param {Model} second
 */
function link(first, second) {
  const models = [first, second];
  for (const model of models) model.origin = model.config.window.from;
  const union = (/** @type {(model: Model) => Interval} */ of) => {
    const intervals = models.map((model) => shifted(of(model), -model.origin));
    return { from: Math.min(...intervals.map(({ from }) => from)), to: Math.max(...intervals.map(({ to }) => to)) };
  };
  const bounds = union((model) => model.bounds);
  for (const [leader, follower] of [models, models.toReversed()]) {
    leader.bounds = shifted(bounds, leader.origin);
    leader.watch(["view"], (recording) =>
      follower.update({ view: shifted(leader.state.view, follower.origin - leader.origin) }, recording === "none" ? "none" : "replace"));
  }

  // Both windows whole show at a glance which run is the longer.
  const open = () => {
    const view = readAddress(new URLSearchParams(location.search), first.config.prefix).view
      ?? shifted(padded(union((model) => model.config.window), 0.01), first.origin);
    first.update({ view }, "none");
    second.update({ view: shifted(first.state.view, second.origin - first.origin) }, "none");
  };
  addEventListener("popstate", open);
  open();
}
