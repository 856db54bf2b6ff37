// Brings the GPU up to speed before a timing: an idle one lowers its clock, and runs up to six times slower.
import { requestDevice } from "./adapter.js";
import { time } from "./timing.js";

const CODE = `
  @group(0) @binding(0) var<storage, read_write> sink: f32;

  @compute @workgroup_size(256)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = f32(id.x);
    for (var i = 0; i < 4096; i++) { x = fract(x * 1.7 + 0.3); }
    if (x < 0) { sink = x; }
  }`;
const WORKGROUPS = 4096;
const LONGEST_MS = 1000;
// Long enough that the wait for it is a small part of its time.
const BURST_MS = 6;
const NEARLY = 1.25;

/**
 * Gives a function that keeps the GPU busy until a burst of work is nearly as quick as it has ever been. The
 * first call takes a second, to learn that.
 */
export async function openHeater(gpu: GPU): Promise<() => Promise<void>> {
  const device = await requestDevice(gpu);
  const module = device.createShaderModule({ code: CODE });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
  const buffer = device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const entries = [{ binding: 0, resource: { buffer } }];
  const group = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  let [dispatches, bestMs, learnt] = [1, Infinity, false];

  function burst() {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    for (let i = 0; i < dispatches; i++) pass.dispatchWorkgroups(WORKGROUPS);
    pass.end();
    device.queue.submit([encoder.finish()]);
    return device.queue.onSubmittedWorkDone();
  }

  return async () => {
    for (let spent = 0; spent < LONGEST_MS;) {
      const ms = await time(burst, "wall");
      spent += ms;
      bestMs = Math.min(bestMs, ms);
      if (learnt && ms < bestMs * NEARLY) return;
      if (!learnt && ms < BURST_MS) [dispatches, bestMs] = [dispatches * 2, Infinity];
    }
    // A GPU that has slowed for good must not cost every row a second.
    if (learnt) bestMs *= NEARLY;
    learnt = true;
  };
}
