// Under a tall timeline the Selection tab is below the fold, where a click would seem to do nothing.
// So its card is held a little above the window's bottom edge, until scrolling reaches its place.
import { find } from "./dom.js";

const mostPx = 210;
const card = find("#tabs", HTMLElement);
let pointerY = 0;

addEventListener("pointerup", (event) => (pointerY = event.clientY), true);
new ResizeObserver(() => card.style.setProperty("--height", `${card.offsetHeight}px`)).observe(card);

/** Raises the card, but never over what was just clicked. */
export function peek() {
  card.style.setProperty("--peek", `${Math.min(mostPx, innerHeight / 3, innerHeight - pointerY - 32)}px`);
  card.classList.add("peeking");
}

/** Puts the card back, and scrolls so that it stays where the user sees it. */
export function settle() {
  const { top } = card.getBoundingClientRect();
  card.classList.remove("peeking");
  scrollBy(0, card.getBoundingClientRect().top - top);
}
