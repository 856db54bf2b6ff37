// A page's work: it computes, and looks at what its worker computed and drew.
import { compute } from "./compute.js";
import { runModels } from "./models.js";

export async function work() {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const { computed, models, picture } = await new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`The worker failed: ${message}`));
  });
  const context = new OffscreenCanvas(2, 2).getContext("2d");
  context.drawImage(picture, 0, 0);
  const pixels = [...context.getImageData(0, 0, 2, 2).data];
  return { page: [await compute(), await runModels()], worker: [computed, models], pixels };
}
