import { make } from "./parts.js";
/** @import {Model} from "./model.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Marker} from "./types.js" */

/** A flag's widths, in pixels. */
const widest = 160;
const stub = 22;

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
    let free = 0;
    for (const { marker, flag } of flags) {
      flag.hidden = marker.to < view.from || marker.from > view.to;
      if (flag.hidden) continue;
      // Each leaves a stub of the one before it in sight. One that began earlier leaves the ruler readable.
      const left = Math.max((marker.from - view.from) / model.scale, free);
      free = left + stub;
      Object.assign(flag.style, { left: `${left}px`, maxWidth: `${marker.from < view.from ? stub : widest}px` });
    }
  };
  model.watch(["view", "width"], place);
  return (markers) => {
    flags = markers.toSorted((a, b) => a.from - b.from).map((marker) => {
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
