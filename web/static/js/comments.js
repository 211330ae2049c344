// Comments, each anchored to a stretch of the timeline and flagged on its ruler.
import { request } from "./api.js";
import { find, on, onSubmit, refresh } from "./dom.js";
import { duration, moment } from "./format.js";
import { reveal } from "./tabs.js";

/** @param {import("../timeline/element.js").TimelineElement} timeline */
export function attachComments(timeline) {
  const stretch = () => timeline.marked ?? timeline.view;

  const flag = () => timeline.setMarkers([...document.querySelectorAll("article")]
    .filter((article) => article.matches(".comment"))
    .map((comment) => ({
      from: Number(comment.dataset.from),
      to: Number(comment.dataset.to),
      label: find("p", HTMLElement, comment).textContent ?? "",
      href: `#${comment.id}`,
    })));

  const reload = async () => {
    await refresh("comments", "count-comments");
    flag();
  };

  const describeAnchor = () => {
    const [anchor, span] = [document.getElementById("anchor"), stretch()];
    if (!anchor || !span) return;
    const where = `${duration(span.to - span.from)} at ${moment(Math.max(0, span.from))}`;
    anchor.textContent = timeline.marked
      ? `Anchored to the selection: ${where}.`
      : `Anchored to the view: ${where}. Select something in the timeline to narrow it.`;
  };

  onSubmit("#new-comment", async (fields, form) => {
    const span = stretch();
    const anchor = span && { from_ns: Math.floor(span.from), to_ns: Math.ceil(span.to) };
    await request("POST", form.dataset.source ?? "", { text: fields.get("text"), ...anchor });
    form.reset();
    await reload();
  });
  on("keydown", "#new-comment textarea", (field, event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.closest("form")?.requestSubmit();
  });
  on("click", "[data-delete-comment]", async ({ dataset }) => {
    if (!confirm("Delete this comment?")) return;
    await request("DELETE", dataset.deleteComment ?? "");
    await reload();
  });
  document.addEventListener("timeline-view", describeAnchor);
  document.addEventListener("timeline-marker", (event) => reveal(/** @type {CustomEvent} */ (event).detail.href.slice(1)));

  describeAnchor();
  flag();
}
