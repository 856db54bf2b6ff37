// Runs a model. Input shapes that come a second time are recorded, and from then on replayed.
//
// A run is cut into stretches wherever it must read a value. What follows a stretch depends only on the value that was
// read, so the recordings for one set of shapes form a tree.

import type { DeviceBuffer } from "../buffer.js";
import type { Sequence } from "../sequence.js";
import type { Tensor } from "../tensor.js";
import type { Bridge } from "./bridge.js";
import { type Feed, release } from "./feeds.js";

/** How many sets of shapes have recordings, and how many each may have. */
const MOST_PLANS = 128;
const MOST_STRETCHES = 64;
/** Past this much GPU memory in recordings, the oldest go, and the newest gets no more. */
const MOST_BYTES = 512 << 20;
/** A key is recorded if it comes again within so many others. A growing cache never does. */
const SOON = 16;
/** Shapes that come again later, as the lengths of texts do, are recorded while all take less than this. They oust nothing. */
const SPARE_BYTES = 128 << 20;
const MOST_SEEN = 256;
/** A longer read is too unlikely to come again. */
const MOST_KEY_NUMBERS = 256;

/** Where the importer has stopped: at a value that it wants read, or else at the end. */
interface Stop {
  wanted?: Tensor;
  outputs: Tensor[];
  overflow?: Tensor;
}

interface Stretch extends Stop {
  /** The importer's state at the stop. */
  run: number;
  sequence?: Sequence;
  next: Branches<Stretch>;
}

/** The recordings for one set of shapes. */
interface Plan {
  /** What they read their inputs from, and the ids that the importer has for those. */
  buffers: DeviceBuffer[];
  ids: number[];
  stretches: Stretch[];
  bytes: number;
}

/** What has been recorded for each key, and the keys that came lately. */
class Branches<T> extends Map<string, T> {
  /** The newest comes first. */
  readonly #seen: string[] = [];

  /** Whether `key` is among the last `reach` that came. */
  comesAgain(key: string, reach = SOON): boolean {
    this.#seen.splice(reach);
    const at = this.#seen.indexOf(key);
    if (at < 0) this.#seen.unshift(key);
    else this.#seen.splice(at, 1);
    return at >= 0;
  }
}

/** @internal */
export interface Results {
  outputs: Tensor[];
  /** Not 0 if a 64-bit integer did not fit. */
  overflow: Promise<number> | undefined;
}

/** @internal */
export class Runner {
  /** The one used last comes last. */
  readonly #plans = new Branches<Plan>();
  #stop!: Stop;
  #running = 0;
  #last = Promise.resolve();

  constructor(readonly bridge: Bridge) {
    bridge.host.stop = (stop: Stop) => void (this.#stop = stop);
  }

  /** Runs share their recordings, so one that waits for a read holds up those after it. */
  get isBusy(): boolean {
    return this.#running > 0;
  }

  /** Unless it is busy, all up to the first read is done at the call. It releases the feeds. */
  run(feeds: Feed[]): Promise<Results> {
    const running = this.#running++ > 0 ? this.#last.then(() => this.#run(feeds)) : this.#run(feeds);
    this.#last = running.then(ignore, ignore);
    return running;
  }

  async #run(feeds: Feed[]): Promise<Results> {
    const { bridge } = this;
    const key = feeds.map(({ tensor, bound }) => `${tensor.$about}${bound}`).join();
    let stretch: Stretch | undefined;
    try {
      bridge.check();
      const known = this.#plans.get(key);
      if (known) this.#reuse(key, known, feeds);
      const plan = known ?? (this.#isWorthAPlan(key) ? this.#addPlan(key, feeds) : undefined);
      const [ids, recorded] = [plan?.ids ?? [], known?.stretches.length];
      stretch = plan?.stretches[0] ?? this.#advance(this.#start(feeds, ids), undefined);
      for (stretch.sequence?.submit(); stretch.wanted; stretch.sequence?.submit()) {
        const wanted: Tensor = stretch.wanted;
        const numbers: ArrayLike<number> = feeds[ids.indexOf(wanted.$id)]?.known ?? (await wanted.data());
        bridge.check();
        stretch = this.#follow(stretch, numbers, plan, plan?.stretches.length !== recorded);
      }
      const overflow = stretch.overflow?.item();
      return {
        outputs: bridge.gpu.keep(stretch.outputs.map((output) => output.realize().clone())),
        overflow,
      };
    } catch (error) {
      // A recording that found no memory would fail for good.
      this.#drop(key);
      throw error;
    } finally {
      if (stretch && !stretch.sequence) this.#end(stretch.run);
      release(feeds);
      this.#running--;
    }
  }

  /** The stretch after one that has read `numbers`. A run that `hasRecorded` goes on doing so. */
  #follow(
    { run, sequence, next }: Stretch,
    numbers: ArrayLike<number>,
    plan: Plan | undefined,
    hasRecorded: boolean,
  ): Stretch {
    const key = sequence && numbers.length <= MOST_KEY_NUMBERS ? keyOf(numbers) : "";
    if (next.has(key)) return next.get(key)!;
    const hasRoom = key && plan && plan.stretches.length < MOST_STRETCHES && plan.bytes < MOST_BYTES;
    const records = hasRoom && (hasRecorded || next.comesAgain(key));
    // A Uint8Array would be taken for bytes.
    const resumed = this.bridge.call(
      (importer) => importer.resume(run, !!sequence),
      Float64Array.from(numbers),
    );
    const stretch = this.#advance(resumed, records ? plan : undefined);
    if (records) next.set(key, stretch);
    return stretch;
  }

  dispose(): void {
    for (const key of this.#plans.keys()) this.#drop(key);
  }

  /** The importer gets tensors of its own, over `buffers` if there are any. */
  #start(feeds: Feed[], ids: number[], buffers?: DeviceBuffer[]): number {
    const { bridge } = this;
    const words = feeds.map(({ bound }) => bound);
    feeds.forEach(({ tensor }, at) => {
      const own = buffers
        ? bridge.gpu.tensor(buffers[at], { shape: tensor.shape, dtype: tensor.dtype })
        : tensor.clone();
      bridge.handOver(own, words);
      ids.push(own.$id);
    });
    return bridge.call((importer) => importer.start(), words);
  }

  /** Goes on to the next stop, and records that in `plan` if there is one. A run that fails is ended. */
  #advance(run: number, plan: Plan | undefined): Stretch {
    const { bridge } = this;
    const advance = () => {
      try {
        bridge.call((importer) => importer.advance(run, !!plan));
      } finally {
        bridge.keepNew();
      }
    };
    try {
      if (!plan) {
        advance();
        return { ...this.#stop, run, next: new Branches() };
      }
      const before = bridge.gpu.stats().liveBytes;
      const sequence = bridge.gpu.record(advance);
      const stretch = { ...this.#stop, run, sequence, next: new Branches<Stretch>() };
      plan.stretches.push(stretch);
      plan.bytes += bridge.gpu.stats().liveBytes - before;
      this.#makeRoom(plan);
      return stretch;
    } catch (error) {
      this.#end(run);
      throw error;
    }
  }

  #end(run: number): void {
    if (!this.bridge.isEnded) this.bridge.call((importer) => importer.end(run));
  }

  get #bytes(): number {
    return [...this.#plans.values()].reduce((sum, plan) => sum + plan.bytes, 0);
  }

  #isWorthAPlan(key: string): boolean {
    const hasSpare = this.#plans.size < MOST_PLANS && this.#bytes < SPARE_BYTES;
    return this.#plans.comesAgain(key, hasSpare ? MOST_SEEN : SOON);
  }

  #addPlan(key: string, feeds: Feed[]): Plan {
    const { gpu } = this.bridge;
    const plan: Plan = { buffers: [], ids: [], stretches: [], bytes: 0 };
    this.#plans.set(key, plan);
    for (const { tensor } of feeds) {
      plan.buffers.push(gpu.keep(gpu.buffer(tensor.buffer.byteLength)));
      plan.bytes += tensor.buffer.byteLength;
    }
    this.#reuse(key, plan, feeds);
    this.#advance(this.#start(feeds, plan.ids, plan.buffers), plan);
    return plan;
  }

  #reuse(key: string, plan: Plan, feeds: Feed[]): void {
    this.#plans.delete(key);
    this.#plans.set(key, plan);
    feeds.forEach(({ tensor }, at) => tensor.buffer.copyTo(plan.buffers[at]));
  }

  #makeRoom(newest: Plan): void {
    let bytes = this.#bytes;
    for (const [key, plan] of this.#plans) {
      if (plan === newest || (this.#plans.size <= MOST_PLANS && bytes <= MOST_BYTES)) return;
      bytes -= plan.bytes;
      this.#drop(key);
    }
  }

  #drop(key: string): void {
    const plan = this.#plans.get(key);
    if (!plan) return;
    this.#plans.delete(key);
    for (const { run, sequence } of plan.stretches) {
      this.#end(run);
      sequence!.dispose();
    }
    plan.buffers.forEach((buffer) => buffer.dispose());
  }
}

/** 1 / x tells the two zeros apart. */
function keyOf(numbers: ArrayLike<number>): string {
  return Array.from(numbers, (number) => (number === 0 ? `0/${1 / number}` : number)).join();
}

function ignore(): void {}
