// Tells the visitor things, above the page's content. A topic has at most one notice.
import { byId } from "./dom.js";

const shown = new Map<string, HTMLElement>();

export function notify(topic: string, kind: "info" | "warning" | "error", text: string): void {
  dismiss(topic);
  const notice = document.createElement("p");
  notice.className = `notice ${kind}`;
  notice.textContent = text;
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
