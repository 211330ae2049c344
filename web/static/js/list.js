// The list of runs: its filters, the runs that are still being analysed, and the ticked ones.
import { find, on, refresh } from "./dom.js";
import { showPicks } from "./picks.js";

on("click", "[aria-controls=more]", (button) => {
  const more = find("#more", HTMLElement);
  more.hidden = !more.hidden;
  button.ariaExpanded = String(!more.hidden);
});

// An address is for sharing, so it holds only the filters that are set.
document.querySelector(".filters")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  const set = [...formData].filter(([, value]) => value !== "");
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of set) formData.append(name, value);
});

setInterval(async () => {
  const inUse = document.querySelector("#runs :focus-visible, dialog[open]");
  if (document.hidden || inUse || !document.querySelector("#runs [data-state=queued]")) return;
  await refresh("runs").catch(() => {}); // The next round tries again.
  showPicks();
}, 2000);
