// Tells the visitor things, above the page's content. A topic has at most one notice.
import { SluiceError } from "sluice-gpu";
import { byId, create } from "./dom.js";

const shown = new Map<string, HTMLElement>();

export function notify(topic: string, kind: "info" | "warning" | "error", text: string): void {
  dismiss(topic);
  const notice = create("p", { className: `notice ${kind}`, textContent: text });
  byId("notices", HTMLElement).append(notice);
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
