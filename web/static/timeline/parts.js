import { find } from "../js/dom.js";

/** The elements of one timeline, by their data-part. */
export class Parts {
  /** @type {Map<string, HTMLElement>} */
  #found = new Map();

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
  }

  /**
   * @param {string} name
   * @returns {HTMLElement}
   */
  get(name) {
    const part = this.#found.get(name) ?? find(`[data-part="${name}"]`, HTMLElement, this.root);
    this.#found.set(name, part);
    return part;
  }

  /**
   * @param {string} name
   * @returns {HTMLCanvasElement}
   */
  canvas(name) {
    return /** @type {HTMLCanvasElement} */ (this.get(name));
  }

  /**
   * Sets a part's text, and spares layout and screen readers if it is the same.
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    if (this.get(name).textContent !== text) this.get(name).textContent = text;
  }

  /**
   * @param {string} name
   * @param {() => void} act
   */
  onClick(name, act) {
    this.get(name).addEventListener("click", act);
  }

  /**
   * Tells the page around the timeline.
   * @param {string} type
   * @param {unknown} [detail]
   */
  emit(type, detail) {
    this.root.dispatchEvent(new CustomEvent(type, { bubbles: true, detail }));
  }
}

/**
 * Makes an element. Strings among its children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
