// Weights stream from safetensors files to the GPU, and a bad file says what is wrong with it.

import { expect } from "chai";
import { expectBytes, f32, KiB, MiB, pattern, range, u32, u8 } from "../support/bytes.js";
import { afterTest } from "../support/cleanup.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { growWasm, wasmBytes } from "../support/heap.js";
import { deferred, turn } from "../support/promises.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { fileOf, fileWithHeader, joined, piecesOf, streamOf, textBytes } from "./support/safetensors.js";
import { BASELINE, openVariant, TIMEOUT_MS } from "./support/variants.js";

/** By name: the file's dtype, shape and data, then the dtype and values that it loads as. */
const EVERY_KIND = {
  bytes: ["U8", [3], u8(1, 2, 255), "uint8", [1, 2, 255]],
  'layer.0/"wéight"\\ 😀': ["F32", [2, 2], f32(1, -2, 0.5, NaN), "float32", [1, -2, 0.5, NaN]],
  brain: ["BF16", [3], Uint16Array.of(0x3f80, 0xc000, 0x4780), "bfloat16", [1, -2, 65536]],
  empty: ["F32", [0], f32(), "float32", []],
  scalar: ["F32", [], f32(7), "float32", [7]],
  flat: ["F32", [2, 0], f32(), "float32", []],
  e4m3: ["F8_E4M3", [4], u8(0x38, 0xc0, 0x7e, 0x01), "float16", [1, -2, 448, 2 ** -9]],
  e5m2: ["F8_E5M2", [3], u8(0x3c, 0xc0, 0x7b), "float16", [1, -2, 57344]],
  truths: ["BOOL", [3], u8(2, 0, 255), "bool", [1, 0, 1]],
  flags: ["BOOL", [1, 3], u8(1, 0, 1), "bool", [1, 0, 1]],
  half: ["F16", [3], Uint16Array.of(0x3c00, 0x7bff, 0x0001), "float16", [1, 65504, 2 ** -24]],
  double: ["F64", [3], Float64Array.of(0.1, -3, Infinity), "float32", [Math.fround(0.1), -3, Infinity]],
  long: ["I64", [3], BigInt64Array.of(-1n, 50256n, 2n ** 31n - 1n), "int32", [-1, 50256, 2 ** 31 - 1]],
  tiny: ["I8", [3], Int8Array.of(-128, 0, 127), "int32", [-128, 0, 127]],
  short: ["I16", [1], Int16Array.of(-300), "int32", [-300]],
  wide: ["U16", [1], Uint16Array.of(65535), "int32", [65535]],
  int: ["I32", [2], Int32Array.of(-(2 ** 31), 2 ** 24 + 1), "int32", [-(2 ** 31), 2 ** 24 + 1]],
  word: ["U32", [1], u32(2 ** 32 - 1), "uint32", [2 ** 32 - 1]],
  huge: ["U64", [1], BigUint64Array.of(2n ** 32n - 1n), "uint32", [2 ** 32 - 1]],
};
const FILE = fileOf(EVERY_KIND);

async function expectEveryKind(tensors) {
  expect(tensors).to.be.instanceOf(Map).with.all.keys(Object.keys(EVERY_KIND));
  for (const [name, [, shape, , dtype, values]] of Object.entries(EVERY_KIND)) {
    await expectTensor(tensors.get(name), dtype, shape, values, name);
  }
}

function copyInto(buffer, offset) {
  const view = new Uint8Array(buffer, offset, FILE.length);
  view.set(FILE);
  return view;
}

function objectUrl() {
  const url = URL.createObjectURL(new Blob([FILE]));
  afterTest(() => URL.revokeObjectURL(url));
  return url;
}

const SOURCES = {
  "an ArrayBuffer": () => FILE.slice().buffer,
  "a view at an odd offset": () => copyInto(new ArrayBuffer(FILE.length + 9), 3),
  "shared memory": () => copyInto(new SharedArrayBuffer(FILE.length), 0),
  "a Blob": () => new Blob([FILE]),
  "a Response": () => new Response(FILE),
  "a URL": () => new URL(objectUrl()),
  "a URL as text": objectUrl,
  "a Request": () => new Request(objectUrl()),
  "a stream of single bytes": () => streamOf(piecesOf(FILE, 1)),
  "a stream of 7 bytes at a time": () => streamOf(piecesOf(FILE, 7)),
};

const entry = (dtype, shape, from, to) => ({ dtype, shape, data_offsets: [from, to] });

describe("tensor files", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  async function expectRefused(code, source, ...words) {
    await rejectsCode(code, gpu.loadSafetensors(source), ...words);
    expect(gpu.stats().liveBytes).to.equal(0);
  }

  for (const [name, source] of Object.entries(SOURCES)) {
    it(`every dtype loads, unaligned, from ${name}`, async () => {
      await expectEveryKind(await gpu.loadSafetensors(source()));
    });
  }

  it("loaded tensors are packed, work in ops, and are the caller's to free", async () => {
    const tensors = await gpu.loadSafetensors(FILE);
    expect(tensors.get("brain").buffer.byteLength).to.equal(6);
    const product = tensors.get("brain").mul(tensors.get("bytes"));
    await expectValues(product, [1, -4, 65536 * 255]);
    for (const tensor of [product, ...tensors.values()]) tensor.dispose();
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("large tensors, narrowed or not, survive chunks that split their elements", async () => {
    const [bytes, longs] = [pattern(3 * MiB + 1), BigInt64Array.from(range(300_001), (i) => BigInt(i - 5))];
    const file = fileOf({ bytes: ["U8", [bytes.length], bytes], longs: ["I64", [longs.length], longs] });
    for (const source of [file, streamOf(piecesOf(file, 64 * KiB + 3))]) {
      const tensors = await gpu.loadSafetensors(source);
      expectBytes(await tensors.get("bytes").data(), bytes);
      await expectValues(tensors.get("longs"), (i) => i - 5);
    }
  });

  it("metadata is never listed, with or without tensors", async () => {
    for (const metadata of [undefined, {}, { k: "v" }, { n: 0 }]) {
      for (const tensors of [{}, { s: ["F32", [], f32(7)] }]) {
        const loaded = await gpu.loadSafetensors(fileOf(tensors, { __metadata__: metadata }));
        expect([...loaded.keys()]).to.deep.equal(Object.keys(tensors));
      }
    }
  });

  it("a header may be padded and escaped, and name a tensor after a member of Object", async () => {
    const one = (from) => JSON.stringify(entry("U8", [], from, from + 1));
    const header = `{ "\\u00e9\\n" : ${one(0)}, "__proto__": ${one(1)}, "constructor": ${one(2)} }    `;
    const tensors = await gpu.loadSafetensors(fileWithHeader(header, u8(1, 2, 3)));
    await expectValues(
      gpu.concat(["é\n", "__proto__", "constructor"].map((name) => tensors.get(name).reshape([1]))),
      [1, 2, 3],
    );
  });

  it("256 MiB stream through with less than 16 MiB of growth in wasm memory", async () => {
    const header = range(256).map((i) => [`t${i}`, entry("U32", [MiB / 4], i * MiB, (i + 1) * MiB)]);
    const contents = (i) => new Uint32Array(MiB / 4).map((_, at) => i * MiB + at);
    function* chunks() {
      yield fileWithHeader(Object.fromEntries(header));
      for (let i = 0; i < 256; i++) yield new Uint8Array(contents(i).buffer);
    }
    const before = growWasm(gpu);
    const tensors = await gpu.loadSafetensors(streamOf(chunks()));
    expect(wasmBytes(gpu) - before).to.be.below(16 * MiB);
    for (let i = 0; i < 256; i++) await expectValues(tensors.get(`t${i}`), contents(i), `t${i}`);
  });

  it("progress rises to the size of the file", async () => {
    for (const source of [FILE, new Blob([FILE]), streamOf(piecesOf(FILE, 50))]) {
      const calls = [];
      await gpu.loadSafetensors(source, { onProgress: (loaded, total) => calls.push([loaded, total]) });
      expect(calls.at(-1)).to.deep.equal([FILE.length, FILE.length]);
      expect(calls).to.deep.equal(calls.toSorted((a, b) => a[0] - b[0]));
      if (source instanceof ReadableStream) expect(calls.length).to.be.above(2);
    }
  });

  it("an abort rejects with its reason, even on a stalled stream, cancels it and frees all", async () => {
    const [controller, stalled, reason] = [new AbortController(), deferred(), new Error("enough")];
    async function* chunks() {
      yield FILE.subarray(0, -1);
      stalled.resolve();
      await new Promise(() => {});
    }
    let isCancelled = false;
    const { signal } = controller;
    const load = (source) => gpu.loadSafetensors(source, { signal }).catch((error) => error);
    const outcome = load(streamOf(chunks(), () => void (isCancelled = true)));
    await stalled.promise;
    expect(gpu.stats().liveBytes).to.be.above(0);
    controller.abort(reason);
    expect(await outcome).to.equal(reason);
    expect(await load(FILE)).to.equal(reason);
    await turn();
    expect([isCancelled, gpu.stats().liveBytes]).to.deep.equal([true, 0]);
  });

  it("a stream that fails, or a progress callback that throws, leaves nothing allocated", async () => {
    const failure = new Error("the line went dead");
    function* chunks() {
      yield FILE.subarray(0, -1);
      throw failure;
    }
    const onProgress = (loaded) => loaded > FILE.length - 20 && chunks().throw(failure);
    for (const args of [[streamOf(chunks())], [streamOf(piecesOf(FILE, 7)), { onProgress }]]) {
      const error = await gpu.loadSafetensors(...args).catch((reason) => reason);
      expect([error, error.cause]).to.include(failure);
      expect(gpu.stats().liveBytes).to.equal(0);
    }
  });

  it("a file cut short anywhere is called truncated", async () => {
    for (const length of [0, 7, 8, 100, FILE.length - 40, FILE.length - 1]) {
      await expectRefused("format", FILE.subarray(0, length), /truncated/);
      await expectRefused("format", streamOf(piecesOf(FILE.subarray(0, length), 33)), /truncated/);
    }
  });

  it("an HTML page and a Git LFS pointer are called what they are", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 90868376\n`;
    for (const [text, word] of [
      [pointer, "LFS"],
      ["<!DOCTYPE html><title>Sign in</title>", "HTML"],
      ["\n<html><body>404</body></html>", "HTML"],
    ]) {
      await expectRefused("format", textBytes(text), word);
      await expectRefused("format", streamOf(piecesOf(textBytes(text), 1)), word);
    }
  });

  it("a header past the limit is refused before it is read", async () => {
    for (const length of [2n ** 30n, 2n ** 32n + 2n, 2n ** 64n - 1n]) {
      await expectRefused(
        "format",
        joined([BigUint64Array.of(length), textBytes("{}".padEnd(200))]),
        "header",
      );
    }
  });

  it("a header that does not add up names the tensor", async () => {
    const good = entry("F32", [1], 0, 4);
    for (const bad of [
      entry("F32", [2], 4, 8),
      entry("F32", [1], 0, 4),
      entry("U8", [2], 6, 8),
      entry("F32", [1], 8, 4),
      entry("F32", [-1], 4, 8),
      entry("F32", [0.5, 2], 4, 8),
      entry("F32", ["1"], 4, 8),
      entry("F32", [1], 2 ** 32 + 4, 2 ** 32 + 8),
      { dtype: "F32", shape: [1] },
      { shape: [1], data_offsets: [4, 8] },
      null,
    ]) {
      await expectRefused("format", fileWithHeader({ good, culprit: bad }, f32(1, 2)), "culprit");
    }
    await expectRefused(
      ["format", "limit"],
      fileWithHeader({ good, culprit: entry("F32", [2 ** 32 + 1], 4, 8) }, f32(1, 2)),
      "culprit",
    );
    for (const text of ["", "{", "[]", "null", '{"a":}'])
      await expectRefused("format", fileWithHeader(text), "header");
    await expectRefused("format", fileWithHeader({ good }, f32(1, 2)));
  });

  it("a header that promises a gigabyte which is not there allocates none of it", async () => {
    const header = range(16).map((i) => [`t${i}`, entry("U8", [64 * MiB], i * 64 * MiB, (i + 1) * 64 * MiB)]);
    await expectRefused("format", fileWithHeader(Object.fromEntries(header), u8(1)), /truncated/);
    expect(gpu.stats().peakBytes).to.be.at.most(64 * MiB);
  });

  it("a dtype that is not supported, or a value that does not fit, names the tensor", async () => {
    const first = ["F32", [1], f32(1)];
    await expectRefused(
      ["format", "unsupported"],
      fileOf({ first, odd: ["F8_E8M0", [1], u8(1)] }),
      "odd",
      "F8_E8M0",
    );
    const ids = ["I64", [2], BigInt64Array.of(1n, 4294967301n)];
    await expectRefused(["format", "out-of-range"], fileOf({ first, ids }), "ids", 4294967301);
  });

  it("a tensor that the device cannot bind is refused by name", async () => {
    gpu = await openVariant(BASELINE);
    const size = gpu.device.limits.maxStorageBufferBindingSize + 4;
    await expectRefused(
      "limit",
      streamOf(piecesOf(fileWithHeader({ vast: entry("U8", [size], 0, size) }, u8(1)), 64)),
      "vast",
    );
  });

  it("a failed response gives its status, and what is no source is refused", async () => {
    await expectRefused(["format", "invalid-argument"], new Response("Not found", { status: 404 }), 404);
    for (const source of [undefined, 5, {}]) await expectRefused("invalid-argument", source);
  });
});
