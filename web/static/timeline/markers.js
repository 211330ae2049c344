import { make } from "./parts.js";
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Marker} from "./types.js" */

/**
 * Shows the page's markers, such as comments, as flags on the ruler.
 * @param {Model} model
 * @param {Parts} parts
 * @returns {(markers: Marker[]) => void} replaces them
 */
export function showMarkers(model, parts) {
  /** @type {{marker: Marker, flag: HTMLElement}[]} */
  let flags = [];
  const place = () => {
    const { view } = model.state;
    for (const { marker, flag } of flags) {
      flag.hidden = marker.to < view.from || marker.from > view.to;
      flag.style.left = `${Math.max((marker.from - view.from) / model.scale, 0)}px`;
    }
  };
  model.watch(["view", "width"], place);
  return (markers) => {
    flags = markers.map((marker) => {
      const onclick = () => {
        model.update({ mark: { from: marker.from, to: Math.max(marker.to, marker.from + 1) } }, "replace");
        parts.emit("timeline-marker", marker);
      };
      return { marker, flag: make("button", { type: "button", title: marker.label, onclick }, marker.label) };
    });
    parts.get("markers").replaceChildren(...flags.map(({ flag }) => flag));
    place();
  };
}
