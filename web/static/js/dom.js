import { toast } from "./toast.js";

/**
 * Handles an event on every element, present or future, that matches a selector.
 * What the handler throws is shown to the user.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => unknown} handler
 */
export function on(type, selector, handler) {
  document.addEventListener(type, async (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (!(element instanceof HTMLElement)) return;
    try {
      await handler(element, event);
    } catch (error) {
      toast(error instanceof Error ? error.message : String(error));
    }
  });
}

/**
 * Returns an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, kind, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}.`);
  return element;
}

/**
 * Copies text to the clipboard, and says so.
 * @param {string} text
 * @param {string} [message]
 */
export async function copy(text, message = "Copied") {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Over plain HTTP there is no clipboard API.
    const focused = document.activeElement;
    const area = Object.assign(document.createElement("textarea"), { value: text, className: "sr-only" });
    (document.querySelector("dialog[open]") ?? document.body).prepend(area);
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    if (focused instanceof HTMLElement) focused.focus();
    if (!copied) throw new Error("The browser did not allow copying.");
  }
  toast(message);
}
