// The chat page: sends the conversation to a language model, and streams its reply into the log.
import type { LanguageModel, Message } from "sluice-gpu/llm";
import { fit, limitsMet, loadChat, REPLY_TOKENS, SMOLLM } from "../../examples/chat.js";
import type { PageJob } from "../shell/jobs.js";
import { offerModel } from "../models/panel.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId } from "../shell/dom.js";
import { startPage } from "../shell/shell.js";
import "./chat.css";
import { addBubble, extendBubble, log } from "./log.js";

const VARIED = { topK: 40, temperature: 0.7 };

/** `times` are when the tokens came. The wait for the first is the prompt's, and is no part of the rate. */
function describe(times: number[]): string {
  if (times.length < 2) return times.length === 1 ? "1 token" : "nothing";
  const rate = (1000 * (times.length - 1)) / Math.max(times[times.length - 1] - times[0], 1);
  return `${times.length} tokens, at ${rate.toFixed(1)} tokens a second`;
}

void startPage(
  (gpu) => {
    const slot = offerModel({
      url: SMOLLM,
      hint: "Load downloads 271 MB once, and this browser keeps it. The address may also be that of any GGUF file.",
      takesGguf: true,
      load: (files, job) => loadChat(gpu, files, job),
    });
    const box = byId("message", HTMLTextAreaElement);
    const clear = byId("clear", HTMLButtonElement);
    let history: Message[] = [];

    async function answer(model: LanguageModel, { signal, show }: PageJob): Promise<string> {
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
          show(describe(times));
        }
      } catch (error) {
        if (!signal.aborted) throw error;
      } finally {
        [log().ariaBusy, clear.disabled] = ["false", false];
        if (!reply.content) bubble.remove();
      }
      const wrote = `${signal.aborted ? "Stopped. " : ""}Wrote ${describe(times)}.`;
      return [wrote, ...limitsMet(times.length, maxTokens, asked.length - messages.length)].join(" ");
    }

    byId("ask", HTMLFormElement).addEventListener("submit", (event) => {
      event.preventDefault();
      if (box.value.trim()) slot.run("Replying…", answer);
    });
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      byId("run", HTMLButtonElement).click();
    });
    clear.addEventListener("click", () => {
      history = [];
      log().replaceChildren();
      slot.forgetRun();
    });
    offerProfiler(gpu);
    return slot;
  },
  { precision: "half" },
);
