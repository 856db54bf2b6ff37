// Times a small read in Firefox, by Sluice and by plain WebGPU, which waits for the browser's timer.
import { WebGpuContext } from "sluice-gpu";
import { requestDevice } from "../harness/adapter.js";
import { digits, table } from "../harness/markdown.js";
import { median, time } from "../harness/timing.js";

const ROUNDS = 5;
const READS = 20;

type RoundTrip = (value: number) => Promise<number>;

async function bySluice(): Promise<RoundTrip> {
  const buffer = (await WebGpuContext.create()).buffer(4);
  return async (value) => {
    buffer.write(Uint32Array.of(value));
    return (await buffer.read(Uint32Array))[0];
  };
}

async function byHand(): Promise<RoundTrip> {
  const device = await requestDevice(navigator.gpu);
  const { COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const [buffer, staging] = [COPY_SRC, MAP_READ].map((usage) =>
    device.createBuffer({ size: 4, usage: usage | COPY_DST }),
  );
  return async (value) => {
    device.queue.writeBuffer(buffer, 0, Uint32Array.of(value));
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, 4);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const [read] = new Uint32Array(staging.getMappedRange());
    staging.unmap();
    return read;
  };
}

async function race(): Promise<string> {
  const field = [
    { title: "Sluice", trip: await bySluice(), samples: [] as number[] },
    { title: "Hand-written WebGPU", trip: await byHand(), samples: [] as number[] },
  ];
  for (let round = 0; round < ROUNDS; round++) {
    for (const { title, trip, samples } of field) {
      for (let value = 1; value <= READS; value++) {
        const check = async () => {
          if ((await trip(value)) !== value) throw new Error(`${title} read a wrong value.`);
        };
        samples.push(await time(check, "wall"));
      }
    }
  }
  const rows = field.map(({ title, samples }) => [title, digits(median(samples))]);
  return `${navigator.userAgent}\n\n${table(["Write and read 4 bytes", "Median, ms"], rows)}`;
}

const report = (path: string) => (body: unknown) => fetch(path, { method: "POST", body: String(body) });
void race().then(report("/done"), report("/failed"));
