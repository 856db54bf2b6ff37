// A page's work: it computes, and looks at what its worker computed and drew.
import { compute } from "./compute.js";

export async function work() {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const { computed, picture } = await new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`The worker failed: ${message}`));
  });
  const context = new OffscreenCanvas(2, 2).getContext("2d");
  context.drawImage(picture, 0, 0);
  const pixels = [...context.getImageData(0, 0, 2, 2).data];
  return { page: await compute(), worker: computed, pixels };
}
