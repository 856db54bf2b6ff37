// Gathers each large tensor of a file as its chunks arrive, and sends it to the GPU.

import { SluiceError } from "../error.js";
import type { Tensor } from "../tensor.js";
import type { DType } from "../types.js";
import type { Bridge } from "./bridge.js";

/** A tensor of up to this many bytes passes through the importer. crates/onnx/src/file/sieve.rs has the same. */
const SMALL_BYTES = 8192;
/** The importer sees so much at a time, and so at most this much of a large tensor. */
const PIECE_BYTES = 16_384;

/** The types that `gpu.tensor` converts. It takes the bytes of any other as they are. */
const CONVERTED: Record<string, (new (buffer: ArrayBuffer) => ArrayBufferView) | undefined> = {
  float64: Float64Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  int16: Int16Array,
  uint16: Uint16Array,
};

/** Bytes that come in pieces. */
class Gathering {
  bytes: Uint8Array = new Uint8Array();
  missing: number;

  constructor(readonly size: number) {
    this.missing = size;
  }

  /** Gives how many bytes it took. If they are all there is, it is no copy, and as short-lived as the chunk. */
  take(chunk: Uint8Array): number {
    const piece = chunk.subarray(0, this.missing);
    if (piece.length === this.size) this.bytes = piece;
    else if (piece.length > 0) {
      if (this.missing === this.size) this.bytes = room(this.size);
      this.bytes.set(piece, this.size - this.missing);
    }
    this.missing -= piece.length;
    return piece.length;
  }
}

function room(size: number): Uint8Array {
  try {
    return new Uint8Array(size);
  } catch {
    throw new SluiceError("out-of-memory", `there is no room to gather a tensor of ${size} bytes.`);
  }
}

/** An external tensor: its number, and its place in its file. */
interface Range {
  index: number;
  offset: number;
  size: number;
}

/** Takes the chunks of one file, and then nothing to end it. @internal */
export type Sink = (chunk: Uint8Array | undefined) => void;

/** @internal */
export class Weights {
  /** The external tensors of each file. */
  readonly external = new Map<string, Range[]>();
  /** The large tensor that is arriving, or that the importer is about to ask for. */
  #held = new Gathering(0);

  constructor(readonly bridge: Bridge) {
    Object.assign(bridge.host, {
      hold: (size: number) => void (this.#held = new Gathering(size)),
      pack: (bytes: Tensor, scales: Tensor, zeros?: Tensor) => bytes.$packNibbles(scales, zeros),
      upload: this.#upload.bind(this),
      expect: (location: string, index: number, offset: number, size: number) => {
        if (!this.external.has(location)) this.external.set(location, []);
        this.external.get(location)!.push({ index, offset, size });
      },
    });
  }

  #upload(type: string, dtype: DType, shape: number[], given: Uint8Array | undefined): Tensor {
    const bytes = given ?? this.#held.bytes;
    if (!given) this.#held = new Gathering(0);
    const Converted = CONVERTED[type];
    const data = Converted
      ? new Converted(new Uint8Array(bytes).buffer)
      : new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    return this.bridge.gpu.tensor(data, { shape, dtype });
  }

  readonly modelSink: Sink = (chunk) => {
    const { bridge } = this;
    if (!chunk) return void bridge.call((importer) => importer.decode(this.#held.missing));
    while (chunk.length > 0) {
      if (this.#held.missing > 0) chunk = chunk.subarray(this.#held.take(chunk));
      if (this.#held.missing > 0) return;
      const piece = chunk.subarray(0, PIECE_BYTES);
      chunk = chunk.subarray(bridge.call((importer) => importer.take(piece.length), piece));
    }
    // The tensor's message goes on in the next chunk, which may take this one's place.
    const held = this.#held;
    if (held.missing === 0 && held.bytes.buffer === chunk.buffer) held.bytes = new Uint8Array(held.bytes);
  };

  /** Tensors may lie in any order, and share bytes. */
  externalSink(location: string): Sink {
    const waiting = this.external.get(location)!.sort((a, b) => b.offset - a.offset);
    let [position, begun] = [0, [] as (Range & { gathering: Gathering })[]];
    return (chunk) => {
      const [bytes, start] = [chunk ?? new Uint8Array(), position];
      if (start === 0) refuseText(bytes);
      position += bytes.length;
      while (waiting.length > 0 && waiting.at(-1)!.offset <= position) {
        const range = waiting.pop()!;
        begun.push({ ...range, gathering: new Gathering(range.size) });
      }
      begun = begun.filter(({ index, offset, gathering }) => {
        gathering.take(bytes.subarray(Math.max(offset - start, 0)));
        if (gathering.missing === 0) this.#deliver(index, gathering);
        return gathering.missing > 0;
      });
      if (chunk || begun.length + waiting.length === 0) return;
      const [{ offset, size }] = [...waiting, ...begun];
      const lack = `it has ${position} bytes, and the model calls for ${offset + size}`;
      throw new SluiceError("format", `the external data "${location}" is truncated: ${lack}.`);
    };
  }

  #deliver(index: number, gathering: Gathering): void {
    const [small, held] = gathering.size > SMALL_BYTES ? [0, gathering.size] : [gathering.size, 0];
    this.#held = gathering;
    this.bridge.call((importer) => importer.receive(index, small, held), gathering.bytes.subarray(0, small));
  }
}

/** External data has no signature, so a login page in its place would pass for weights. */
function refuseText(start: Uint8Array): void {
  if (
    /^\s*(<!doctype html|<html|version https:\/\/git-lfs)/i.test(new TextDecoder().decode(start.slice(0, 64)))
  ) {
    throw new SluiceError("format", "not external data, but a web page or a Git LFS pointer.");
  }
}
