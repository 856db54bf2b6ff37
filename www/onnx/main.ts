// The ONNX page: opens the visitor's own model, and times it on made-up inputs.
import { Tensor } from "sluice-gpu";
import type { OnnxModel } from "sluice-gpu/onnx";
import { pickedFiles } from "../models/picked.js";
import { ModelSlot } from "../models/slot.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId } from "../shell/dom.js";
import { onPick } from "../shell/files.js";
import { startPage } from "../shell/shell.js";
import { Inputs } from "./inputs.js";
import "./onnx.css";
import { missingIn, modelsAmong, openModel } from "./open.js";
import { report, showMissing, verdictOf } from "./report.js";
import { time } from "./timing.js";

void startPage((gpu) => {
  const form = byId("trial", HTMLFormElement);
  let inputs: Inputs;
  const slot = new ModelSlot<OnnxModel>(["choose-file", "choose-folder"], (model) => {
    inputs = new Inputs(model.inputs);
    byId("fields", HTMLElement).replaceChildren(...inputs.elements);
    report(model);
  });

  function open(picked: File[]): void {
    const files = pickedFiles(picked);
    const models = modelsAmong(files.names);
    slot.load(models[0], (job) => {
      showMissing([]);
      return openModel(gpu, files, models, job).catch((error: unknown) => {
        const missing = missingIn(error);
        if (missing.length === 0) throw error;
        showMissing(missing);
        throw new Error(`${models[0]} needs what Sluice does not have, which is listed below.`);
      });
    });
  }
  for (const kind of ["file", "folder"])
    onPick(byId(`choose-${kind}`, HTMLElement), byId(kind, HTMLInputElement), open);

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    slot.run("Timing…", async (model, job) => {
      report(model);
      const feeds = inputs.feeds(gpu);
      try {
        const timing = await time(gpu, model, feeds, job);
        report(model, timing);
        return verdictOf(timing);
      } finally {
        for (const feed of Object.values(feeds)) if (feed instanceof Tensor) feed.dispose();
      }
    });
  });
  offerProfiler(gpu, () => form.requestSubmit());
  return slot;
});
