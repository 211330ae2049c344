// The run page: ties its tabs, comments and links to the timeline.
import { attachComments } from "./comments.js";
import { attachSharing } from "./share.js";
import { openTab } from "./tabs.js";

document.addEventListener("timeline-select", () => {
  // With the form for a comment open, a selection is its anchor.
  if (!document.querySelector("#panel-comments:not([hidden]) form")) openTab("selection");
});

await customElements.whenDefined("stream-timeline");
const timeline = /** @type {import("../timeline/element.js").TimelineElement} */ (document.querySelector("stream-timeline"));
attachSharing(timeline);
attachComments(timeline);
