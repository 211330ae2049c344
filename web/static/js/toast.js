let timer = 0;

/**
 * Shows a short message over the page, and reads it to screen readers.
 * @param {string} text
 */
export function toast(text) {
  const box = /** @type {HTMLElement} */ (document.getElementById("toast"));
  box.hidePopover();
  box.showPopover(); // Shown anew, it rises above any dialog.
  box.textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => box.hidePopover(), 2000 + 40 * text.length);
}
