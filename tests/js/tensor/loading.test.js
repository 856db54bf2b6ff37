// What loading does in every host: a filter, small floats, large headers, and wrong or mangled files.

import { expect } from "chai";
import { bytesOf, expectBytes, f32, KiB, MiB, range, u8 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { expectError, rejectsCode } from "../support/errors.js";
import { Random } from "../support/random.js";
import { expectTensor, expectValues } from "./support/compare.js";
import {
  fileOf,
  fileWithHeader,
  joined,
  mangled,
  piecesOf,
  streamOf,
  textBytes,
} from "./support/safetensors.js";
import { TIMEOUT_MS } from "./support/variants.js";

/** By the definition: a sign, then an exponent, then `places` bits of fraction. */
function smallFloat(byte, places) {
  const [top, steps] = [127 >> places, 2 ** places];
  const [sign, exponent, fraction] = [byte & 128 ? -1 : 1, (byte & 127) >> places, byte % steps];
  if (places === 3 ? (byte & 127) === 127 : exponent === top) return fraction ? NaN : sign * Infinity;
  return sign * (Math.sign(exponent) + fraction / steps) * 2 ** (Math.max(exponent, 1) - (top >> 1));
}

const zipOf = (name) =>
  joined([textBytes("PK\x03\x04"), u8(20), new Uint8Array(21), u8(name.length, 0, 0, 0), textBytes(name)]);

/** The shape and bytes of each tensor of a sound file, by name. */
function contentsOf(file) {
  const start = 8 + Number(new DataView(file.buffer).getBigUint64(0, true));
  const entries = Object.entries(JSON.parse(new TextDecoder().decode(file.subarray(8, start))));
  const tensors = entries.map(([name, { shape, data_offsets: offsets }]) => {
    return [name.toWellFormed(), { shape, bytes: file.subarray(...offsets.map((at) => start + at)) }];
  });
  expect(tensors.reduce((sum, [, { bytes }]) => sum + bytes.length, start)).to.equal(file.length);
  return new Map(tensors);
}

describe("tensor loading", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  it("every eight-bit float has its exact value, in a tensor longer than one step of converting", async () => {
    const bytes = Uint8Array.from(range(70_001));
    const file = fileOf({ 3: ["F8_E4M3", [bytes.length], bytes], 2: ["F8_E5M2", [bytes.length], bytes] });
    for (const [places, tensor] of await gpu.loadSafetensors(streamOf(piecesOf(file, 9999)))) {
      const values = Array.from(bytes, (byte) => smallFloat(byte, Number(places)));
      await expectTensor(tensor, "float16", [bytes.length], values);
    }
  });

  it("raw bytes as bool are 0 or 1, in a file or not", async () => {
    const tensors = await gpu.loadSafetensors(fileOf({ flags: ["BOOL", [3], u8(2, 255, 0)] }));
    for (const flags of [tensors.get("flags"), gpu.tensor(u8(2, 255, 0).buffer, { dtype: "bool" })]) {
      expectBytes(await flags.buffer.read(), u8(1, 1, 0));
    }
  });

  describe("with a filter", () => {
    const FILE = fileOf({
      odd: ["C64", range(20).fill(1), f32(1, 2)],
      first: ["U8", [3], u8(1, 2, 3)],
      misfit: ["I64", [1], BigInt64Array.of(2n ** 40n)],
      second: ["F64", [1], Float64Array.of(4)],
      tail: ["U8", [MiB], new Uint8Array(MiB)],
    });

    it("what is left out may be of any kind, takes no memory, and is not read at the file's end", async () => {
      const [asked, progress, pieces] = [[], [], piecesOf(FILE, 7)];
      const tensors = await gpu.loadSafetensors(streamOf(pieces), {
        filter: (name) => asked.push(name) && ["first", "second"].includes(name),
        onProgress: (...numbers) => progress.push(numbers),
      });
      expect([...tensors.keys()]).to.deep.equal(["first", "second"]);
      await expectValues(tensors.get("first").add(tensors.get("second")), [5, 6, 7]);
      expect(asked).to.have.members(["odd", "first", "misfit", "second", "tail"]);
      expect(progress.at(-1)).to.deep.equal([FILE.length - MiB, FILE.length - MiB]);
      expect(joined([...pieces]).length).to.be.above(MiB - KiB);
      expect(gpu.stats().peakBytes).to.be.below(4 * KiB);
      expect((await gpu.loadSafetensors(FILE, { filter: () => false })).size).to.equal(0);
    });

    it("a file that ends inside a wanted tensor is still truncated", async () => {
      const source = streamOf(piecesOf(FILE.subarray(0, -MiB - 1), 7));
      const loading = gpu.loadSafetensors(source, { filter: (name) => name === "second" });
      await rejectsCode("format", loading, "truncated");
    });

    it("what it throws passes, and a promise is no answer", async () => {
      const failure = new Error("from the filter");
      const filter = () => {
        throw failure;
      };
      expect(await gpu.loadSafetensors(FILE, { filter }).catch((error) => error)).to.equal(failure);
      await rejectsCode(
        "invalid-argument",
        gpu.loadSafetensors(FILE, { filter: async () => false }),
        "promise",
      );
    });
  });

  it("a bad option is refused by name, and a bad header's value is not quoted", async () => {
    const headers = [{ authorization: "Bearer SECRET\nline" }, "Bearer SECRET"].map((value) => [
      "headers",
      value,
    ]);
    for (const [name, value] of [["filter", /a/], ["fetch", 1], ["header", {}], ...headers]) {
      await rejectsCode(
        "invalid-argument",
        gpu.loadSafetensors(fileOf({}), { [name]: value }),
        name,
        /^(?![^]*SECRET)/,
      );
    }
    await rejectsCode(
      "invalid-argument",
      gpu.loadSafetensors("http://me:SE#CRET@[/x"),
      /^source is not a valid URL.$/,
    );
  });

  it("a header may be as long as the format allows", async () => {
    const header = JSON.stringify({ a: { dtype: "F32", shape: [], data_offsets: [0, 4] } });
    for (const length of [17 * MiB, 100_000_000]) {
      const source = streamOf(piecesOf(fileWithHeader(header.padEnd(length), f32(7)), 64 * KiB));
      await expectValues((await gpu.loadSafetensors(source)).get("a"), [7]);
    }
    const past = joined([BigUint64Array.of(100_000_001n), textBytes(header)]);
    await rejectsCode("format", gpu.loadSafetensors(past), "100000001", "100000000");
  });

  it("a file of another format is called what it is", async () => {
    const gzipped = new Blob([fileOf({})]).stream().pipeThrough(new CompressionStream("gzip"));
    for (const [start, word] of [
      [joined([textBytes("GGUF"), Uint32Array.of(3), BigUint64Array.of(0n, 0n)]), "GGUF"],
      [joined([u8(8, 7, 18, 7), textBytes("pytorch")]), "ONNX"],
      [joined([u8(0x93), textBytes("NUMPY\x01\0v\0{'descr': '<f4'")]), ".npy"],
      [zipOf("arr_0.npy"), ".npz"],
      [zipOf("archive/data.pkl"), "PyTorch"],
      [new Uint8Array(await new Response(gzipped).arrayBuffer()), "gzip"],
    ]) {
      for (const source of [start, streamOf(piecesOf(start, 1))]) {
        await rejectsCode("format", gpu.loadSafetensors(source), word);
      }
    }
  });

  it("a mangled file loads as it now reads, or is refused and leaves nothing", async () => {
    const random = new Random(12);
    const sound = fileOf({
      first: ["U8", [2, 3], random.bytes(6)],
      none: ["I32", [0], u8()],
      last: ["I32", [1], random.bytes(4)],
    });
    const [text, data] = [new TextDecoder().decode(sound.subarray(8, -10)), sound.subarray(-10)];
    let loaded = 0;
    for (let round = 0; round < 600; round++) {
      const file = round % 3 ? fileWithHeader(mangled(text, random), data) : sound.slice();
      if (round % 3 === 0) file[random.between(0, round % 2 ? 9 : file.length - 1)] = random.word();
      const source = random.chance(0.5) ? file : streamOf(piecesOf(file, random.between(1, 200)));
      const outcome = await gpu.loadSafetensors(source).catch((error) => error);
      if (outcome instanceof Map) {
        const expected = contentsOf(file);
        expect([...outcome.keys()]).to.have.members([...expected.keys()]);
        for (const [name, tensor] of outcome) {
          expect(tensor.shape).to.deep.equal(expected.get(name).shape.map(Math.abs));
          expectBytes(bytesOf(await tensor.data()), expected.get(name).bytes);
          tensor.dispose();
        }
        loaded += 1;
      } else expectError(outcome, ["format", "limit"], "cannot load the file");
      expect(gpu.stats().liveBytes).to.equal(0);
    }
    expect(loaded).to.be.within(10, 200);
  });
});
