// Shows the conversation. Whoever wrote a message, it goes in as text.
import type { Message } from "sluice-gpu/llm";
import { byId, create } from "../shell/dom.js";

export const log = () => byId("log", HTMLElement);

export function addBubble({ role, content }: Message): HTMLElement {
  const bubble = create("p", { className: role, dir: "auto" }, content);
  log().append(bubble);
  log().scrollTop = log().scrollHeight;
  return bubble;
}

/** Follows the new text, unless the visitor has scrolled back. */
export function extendBubble(bubble: HTMLElement, text: string): void {
  const { scrollHeight, scrollTop, clientHeight } = log();
  bubble.append(text);
  if (scrollHeight - scrollTop - clientHeight < 8) log().scrollTop = log().scrollHeight;
}
