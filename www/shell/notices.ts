// Tells the visitor things, where they are looking. A topic has at most one notice.
import { SluiceError } from "sluice-gpu";
import { byId, create } from "./dom.js";

const shown = new Map<string, HTMLElement>();

/**
 * An answer to a control goes under that control's row, and anything else above the page's content. Answers and
 * errors are scrolled into view.
 */
export function notify(
  topic: string,
  kind: "info" | "warning" | "error",
  text: string,
  control?: Element,
): void {
  dismiss(topic);
  const notice = create("p", { className: `notice ${kind}`, textContent: text });
  if (control) {
    notice.role = "alert";
    notice.classList.add("answer");
    (control.closest(".row, .buttons, .toolbar") ?? control).after(notice);
  } else byId("notices", HTMLElement).append(notice);
  if (control || kind === "error") notice.scrollIntoView({ block: "nearest" });
  shown.set(topic, notice);
}

export function dismiss(topic: string): void {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The shell tells of a lost device itself, and restores the page, so other code lets such an error pass. */
export function isDeviceLoss(error: unknown): boolean {
  return error instanceof SluiceError && error.code === "device-lost";
}
