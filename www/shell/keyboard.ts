// Looks after those who work by keyboard: where their focus goes, and what their keys are called.

/** The key that goes with Enter to run something. A page's `<kbd class="modifier">` gets this text. */
export const MODIFIER = /Mac|iP/.test(navigator.platform) ? "Cmd" : "Ctrl";

const isUsable = (element: Element) => element.checkVisibility() && !element.matches(":disabled");

/** Runs `change`. If that disables, hides or removes what had the focus, the first usable heir takes it. */
export function keepFocus(change: () => void, ...heirs: HTMLElement[]): void {
  const focused = document.activeElement;
  change();
  if (focused && !isUsable(focused)) heirs.find(isUsable)?.focus({ preventScroll: true });
}
