// Pins, renames, labels, retries and deletes a run, in the list and on its own page.
import { request } from "./api.js";
import { find, on, onSubmit } from "./dom.js";
import { toast } from "./toast.js";

const dialog = find("#edit", HTMLDialogElement);
const name = find("[name=name]", HTMLInputElement, dialog);
const labels = find("[name=labels]", HTMLTextAreaElement, dialog);
const original = find("a[download]", HTMLAnchorElement, dialog);
const remove = find("[data-delete-run]", HTMLElement, dialog);
let source = "";

on("click", "[data-pin]", async (button) => {
  const pinned = button.ariaPressed !== "true";
  await request("PATCH", `/api/v1/runs/${button.dataset.pin}`, { pinned });
  button.ariaPressed = String(pinned);
  toast(pinned ? "Pinned" : "No longer pinned");
});

on("click", "[data-edit]", ({ dataset }) => {
  source = `/api/v1/runs/${dataset.edit}`;
  remove.dataset.deleteRun = dataset.edit;
  name.value = dataset.name ?? "";
  labels.value = labels.defaultValue = dataset.labels ?? "";
  original.href = `${source}/original`;
  original.hidden = !("original" in dataset);
  dialog.showModal();
});

onSubmit("#edit form", async () => {
  // A label's value may hold a line break, which the field cannot tell from the next label.
  const changed = labels.value !== labels.defaultValue;
  await request("PATCH", source, { name: name.value.trim(), labels: changed ? parseLabels(labels.value) : undefined });
  location.reload();
});

on("click", "[data-retry]", async ({ dataset }) => {
  await request("POST", `/api/v1/runs/${dataset.retry}/reanalyze`);
  location.reload();
});

on("click", "[data-delete-run]", async ({ dataset }) => {
  if (!confirm("Delete this run with its file, comments and share links? This cannot be undone.")) return;
  await request("DELETE", `/api/v1/runs/${dataset.deleteRun}`);
  if (location.pathname === "/") location.reload();
  else location.assign("/");
});

/**
 * @param {string} text
 * @returns {Record<string, string>}
 */
function parseLabels(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(lines.map((line) => {
    const sign = line.indexOf("=");
    if (sign < 0) throw new Error(`Write the label “${line}” as key=value.`);
    return [line.slice(0, sign).trim(), line.slice(sign + 1).trim()];
  }));
}
