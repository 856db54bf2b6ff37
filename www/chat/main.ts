// The chat page: sends the conversation to a language model, and streams its reply into the log.
import type { LanguageModel, Message } from "sluice-gpu/llm";
import { fit, loadChat, REPLY_TOKENS, SMOLLM } from "../../examples/chat.js";
import type { Job } from "../../examples/files.js";
import { ModelPanel } from "../models/panel.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId } from "../shell/dom.js";
import { startPage } from "../shell/shell.js";
import "./chat.css";
import { addBubble, extendBubble, log } from "./log.js";

const VARIED = { topK: 40, temperature: 0.7 };

void startPage(
  (gpu) => {
    const panel = new ModelPanel({
      url: SMOLLM,
      megabytes: 271,
      takesGguf: true,
      load: (files, job) => loadChat(gpu, files, job),
    });
    const box = byId("message", HTMLTextAreaElement);
    const clear = byId("clear", HTMLButtonElement);
    let history: Message[] = [];

    async function answer(model: LanguageModel, { signal }: Job): Promise<string> {
      const question: Message = { role: "user", content: box.value.trim() };
      const reply: Message = { role: "assistant", content: "" };
      const sampling = byId("vary", HTMLInputElement).checked ? VARIED : {};
      const asked = [...history, question];
      // A message that is too long throws here, and stays in the box to be shortened.
      const { messages, room } = fit(model, asked);
      const maxTokens = Math.min(room, REPLY_TOKENS);
      history = [...asked, reply];
      box.value = "";
      box.focus();
      addBubble(question);
      const bubble = addBubble(reply);
      const times: number[] = [];
      [log().ariaBusy, clear.disabled] = ["true", true];
      try {
        for await (const piece of model.chat(messages, { ...sampling, maxTokens, signal })) {
          times.push(performance.now());
          reply.content += piece;
          extendBubble(bubble, piece);
        }
      } finally {
        [log().ariaBusy, clear.disabled] = ["false", false];
        if (!reply.content) bubble.remove();
      }
      if (times.length < 2) return "Done.";
      const rate = (1000 * (times.length - 1)) / (times[times.length - 1] - times[0]);
      return `Wrote ${times.length} tokens, at ${rate.toFixed(1)} a second.`;
    }

    byId("ask", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (box.value.trim()) void panel.run("Replying…", answer);
    });
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      byId("run", HTMLButtonElement).click();
    });
    clear.addEventListener("click", () => {
      history = [];
      log().replaceChildren();
    });
    offerProfiler(gpu);
    return panel;
  },
  { precision: "half" },
);
