// The picker of runs to compare: a run is on one side at most, and each side needs a run.
import { find, on } from "./dom.js";

/**
 * @param {string} side
 * @returns {number}
 */
function ticked(side) {
  return document.querySelectorAll(`#pick [name=${side}]:checked`).length;
}

/** @returns {void} */
function showCounts() {
  const [base, next] = [ticked("base"), ticked("new")];
  find("#compare-runs", HTMLButtonElement).disabled = base === 0 || next === 0;
  find("#picked", HTMLElement).textContent = base && next ? `${base} base, ${next} new` : "Tick one or more for each side.";
}

on("change", "#pick [type=checkbox]", (box) => {
  for (const other of box.closest("tr")?.querySelectorAll("input") ?? []) {
    if (other !== box) other.checked = false;
  }
  showCounts();
});

// This comes after the browser has restored the ticks, as it does on Back.
if (document.querySelector("#pick")) addEventListener("pageshow", showCounts);
