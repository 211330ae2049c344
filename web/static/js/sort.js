// Sorts a table[data-sortable] by a click on a heading. A cell's data-value goes before its text.

const collator = new Intl.Collator("en", { numeric: true });

/** @param {HTMLTableElement} table */
export function makeSortable(table) {
  for (const heading of table.tHead?.rows[0].cells ?? []) {
    if (!heading.textContent?.trim() || heading.querySelector(".sr-only")) continue;
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sort(table, heading));
    heading.append(button);
  }
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sort(table, heading) {
  const numeric = heading.classList.contains("num");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.ariaSort = descending ? "descending" : "ascending";

  const rows = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const key = cell?.dataset.value ?? cell?.textContent?.trim() ?? "";
    return { row, key, number: Number(key) };
  });
  rows.sort((a, b) => {
    const difference = a.number - b.number;
    return (descending ? -1 : 1) * (Number.isNaN(difference) ? collator.compare(a.key, b.key) : difference);
  });
  table.tBodies[0].append(...rows.map(({ row }) => row));
}
