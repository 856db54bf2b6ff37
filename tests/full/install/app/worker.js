// A module worker that computes, runs models, and draws a kernel's pixels on an OffscreenCanvas.
import { WebGpuContext } from "sluice-gpu";
import { compute } from "./compute.js";
import { runModels } from "./models.js";

async function paint() {
  const gpu = await WebGpuContext.create();
  const corners = await gpu.kernel(`
    @group(0) @binding(0) var<storage, read_write> pixels: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
      pixels[id.y * 2 + id.x] = pack4x8unorm(vec4f(vec2f(id.xy), 0.2, 1));
    }`);
  const [canvas, pixels] = [new OffscreenCanvas(2, 2), gpu.buffer(16)];
  corners.run({ pixels }, [2, 2]);
  gpu.bindCanvas(canvas).drawImageFromBuffer(pixels, 2, 2);
  return canvas.transferToImageBitmap();
}

Promise.all([compute(), runModels(), paint()]).then(
  ([computed, models, picture]) => postMessage({ computed, models, picture }),
  reportError,
);
