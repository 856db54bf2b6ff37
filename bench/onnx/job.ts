// A row of the ONNX suite: its files, its feeds, and the check of its first output.
import { WrongResult } from "../harness/outcomes.js";
import { read } from "../models/read.js";
import type { Trial } from "../timebox/types.js";

/** A page's server has it under the same path. */
export const MODELS = "/tmp/sluice-onnx-models";

export interface Job {
  model: string;
  feeds: string;
  timesStart: boolean;
  /** What ONNX Runtime on the CPU gave for the last feeds, and by what share of its largest value a result may differ. */
  expected?: { values: Float32Array; share: number };
}

export type Feeds = Record<
  string,
  { type: "float32" | "int64"; shape: number[]; data: Float32Array | BigInt64Array }
>;

interface Listed {
  /** Each has its input's file in place of the data. A run takes them in turn. */
  feeds: Record<string, { type: "float32" | "int64"; shape: number[]; file: string }>[];
  expected: string;
  share: number;
}

export interface Files {
  bytes: Uint8Array;
  feeds: Feeds[];
}

export async function readFiles(job: Job): Promise<Files> {
  const bufferOf = async (file: string) => new Uint8Array(await read(`${MODELS}/${file}`)).buffer;
  const index = await bufferOf(`${job.model}-${job.feeds}.json`).catch(() => new ArrayBuffer(0));
  if (new Uint8Array(index)[0] !== "{".charCodeAt(0))
    throw new Error(`bench/onnx/export.py has not written ${job.model}.`);
  const listed = JSON.parse(new TextDecoder().decode(index)) as Listed;
  job.expected = { values: new Float32Array(await bufferOf(listed.expected)), share: listed.share };
  const feeds: Feeds[] = [];
  for (const each of listed.feeds) {
    feeds.push({});
    for (const [name, { type, shape, file }] of Object.entries(each)) {
      const data = new (type === "int64" ? BigInt64Array : Float32Array)(await bufferOf(file));
      feeds.at(-1)![name] = { type, shape, data };
    }
  }
  return { bytes: await read(`${MODELS}/${job.model}.onnx`), feeds };
}

export function check({ expected }: Job, output: ArrayLike<number>): void {
  const { values, share } = expected!;
  if (output.length !== values.length)
    throw new WrongResult(`it has ${output.length} values, not ${values.length}`);
  const allowed = share * values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const at = values.findIndex((value, index) => !(Math.abs(output[index] - value) <= allowed));
  if (at >= 0) throw new WrongResult(`value ${at} is ${output[at]}, not ${values[at]}`);
}

/** A loaded model. A call takes feeds from the host, and brings the first output back to it. */
export interface Loaded {
  call(feeds: Feeds): Promise<ArrayLike<number>>;
  dispose(): void | Promise<void>;
}

let hasLoaded = false;

export async function trialOf(job: Job, load: (files: Files) => Promise<Loaded>): Promise<Trial> {
  if (job.timesStart && hasLoaded) throw new Error("The runtime has started already.");
  const files = await readFiles(job);
  hasLoaded = true;
  const [start, loaded] = [performance.now(), await load(files)];
  // Other feeds come first, so that the check sees what replays computed.
  const reversed = Object.entries(files.feeds[0]).map(([name, feed]) => [
    name,
    { ...feed, data: feed.data.toReversed() },
  ]);
  const isReplayed = !job.timesStart && job.model !== "piper";
  await loaded.call(isReplayed ? (Object.fromEntries(reversed) as Feeds) : files.feeds[0]);
  const startMs = performance.now() - start;
  // Both runtimes compile kernels for some lengths, and Sluice records at second sight, which no sample is long enough to average.
  if (files.feeds.length > 1)
    for (const feeds of [...files.feeds.slice(1), ...files.feeds]) await loaded.call(feeds);
  let turn = 0;
  return {
    slow: job.timesStart,
    async run(count) {
      if (job.timesStart) return startMs;
      for (let left = count; left > 0; left--) await loaded.call(files.feeds[turn++ % files.feeds.length]);
    },
    result: () => loaded.call(files.feeds.at(-1)!),
    dispose: () => loaded.dispose(),
  };
}
