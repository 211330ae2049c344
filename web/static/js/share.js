// Links to exactly the view on the screen: for the team, and read-only for anyone.
import { request } from "./api.js";
import { copy, find, on, onSubmit, refresh } from "./dom.js";
import { toast } from "./toast.js";

/** @param {import("../timeline/element.js").TimelineElement} timeline */
export function attachSharing(timeline) {
  on("click", "[data-copy-view]", () => copy(timeline.address(), "Copied a link to this view"));

  onSubmit("#new-share", async (fields, form) => {
    const share = await request("POST", form.dataset.source ?? "", {
      comments: fields.has("comments"),
      pictures: fields.has("pictures"),
      expires_in: Number(fields.get("expires")),
    });
    const link = share.url + new URL(timeline.address()).search;
    const made = find("#made", HTMLElement);
    made.hidden = false;
    made.dataset.share = share.id;
    find("input", HTMLInputElement, made).value = find("button", HTMLElement, made).dataset.copy = link;
    await Promise.all([copy(link, "Copied the read-only link"), refresh("shares")]);
  });

  on("click", "[data-revoke]", async ({ dataset }) => {
    await request("DELETE", `/api/v1/shares/${dataset.revoke}`);
    const made = find("#made", HTMLElement);
    made.hidden ||= made.dataset.share === dataset.revoke;
    await refresh("shares");
    toast("The link no longer works");
  });
}
