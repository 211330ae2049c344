// The timeline's entry point. element.js assembles the parts around model.js.
import { TimelineElement } from "./element.js";
import { PairElement } from "./pair.js";

customElements.define("stream-timeline", TimelineElement);
customElements.define("timeline-pair", PairElement);
