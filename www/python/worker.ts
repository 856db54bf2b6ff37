// The worker that Python runs in, with a GPU device of its own, so that the page can end any program.
import { WebGpuContext } from "sluice-gpu";
import { timeInSpells } from "../profiler/spells.js";
import { startPython } from "./interpreter.js";
import type { FromWorker, ToWorker } from "./messages.js";
import { Printer } from "./printer.js";

const send = (message: FromWorker) => postMessage(message);
const sendBroken = ({ message }: Error) => send({ kind: "broken", why: message });

async function serve(): Promise<void> {
  const printer = new Printer((pieces) => send({ kind: "printed", pieces }));
  const gpu = await WebGpuContext.create();
  const run = await startPython(gpu, (piece) => printer.print(piece));
  let endSpells: (() => void) | undefined;

  addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
    if (data.kind === "profile") {
      endSpells?.();
      endSpells = data.on ? timeInSpells(gpu, (spell) => send({ kind: "spell", spell })) : undefined;
    } else {
      run(data.program, data.canvas)
        .finally(() => printer.endRun())
        .then((outcome) => send({ kind: "ended", outcome }), sendBroken);
    }
  });
  send({ kind: "ready" });
}

// A failed start ends here. So does a crash of Python, which leaves its run unsettled.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  sendBroken(event.reason as Error);
});
void serve();
