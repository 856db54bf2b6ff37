// GGUF files: their values, their metadata, and what is wrong with those that are refused.

import { expect } from "chai";
import { PackedMatrix, SluiceError, Tensor } from "sluice-gpu";
import { f32, MiB, range, u8 } from "../support/bytes.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Random } from "../support/random.js";
import { expectTensor, expectValues } from "./support/compare.js";
import { decoded, ggufOf, long, randomBlocks, TYPES, word } from "./support/gguf.js";
import { fileOf, joined, piecesOf, streamOf } from "./support/safetensors.js";
import { TIMEOUT_MS } from "./support/variants.js";

const patched = (file, at, bytes) =>
  joined([file.subarray(0, at), bytes, file.subarray(at + bytes.byteLength)]);

describe("tensor files in GGUF", function () {
  this.timeout(TIMEOUT_MS);
  let gpu;

  beforeEach(async () => {
    gpu = await openContext();
  });

  const blocks = randomBlocks(new Random(0), "Q4_0", 96);
  const SMALL = { a: ["F32", [2, 3], f32(1, 2, 3, 4, 5, 6)], w: ["Q4_0", [3, 32], blocks] };

  it("every type unpacks exactly, wherever the chunks are cut, and takes no more room than in the file", async () => {
    const random = new Random(1);
    const all = Object.entries(TYPES).map(([type, [, weights]]) => {
      // Longer than one step of converting, and no whole number of groups.
      const shape = [weights > 32 ? 171 : 1291, 3 * weights];
      return [type, [type, shape, randomBlocks(random, type, shape[0] * shape[1], [0, 30])]];
    });
    const file = ggufOf(all);
    const expected = all.map(([type, [, , bytes]]) => decoded(type, bytes));
    for (const source of [file, streamOf(piecesOf(file, 4099))]) {
      const { tensors } = await gpu.loadGguf(source);
      expect([...tensors.keys()]).to.deep.equal(Object.keys(TYPES));
      expect(gpu.stats().liveBytes).to.be.below(1.15 * file.length);
      for (const [at, [type, [, shape, bytes]]] of all.entries()) {
        const [packed, unpacked] = [tensors.get(type), tensors.get(type).unpack()];
        expect([packed.format, packed.shape, String(packed)]).to.deep.equal([
          type,
          shape,
          `PackedMatrix ${type} [${shape.join(", ")}]`,
        ]);
        expect(packed.byteLength).to.equal(bytes.length);
        await expectTensor(unpacked, "float32", shape, expected[at], type);
        [packed, unpacked].forEach((each) => each.dispose());
      }
      expect(gpu.stats().liveBytes).to.equal(0);
    }
  });

  it("a block's low nibbles come before its high ones", async () => {
    const levels = range(16).map((j) => j + 16 * (15 - j));
    const file = ggufOf({
      plain: ["Q4_0", [32], u8(0, 0x38, ...levels)],
      shifted: ["Q4_1", [32], u8(0, 0x38, 0, 0xbc, ...levels)],
    });
    const [{ tensors }, places] = [await gpu.loadGguf(file), gpu.tensor(Int32Array.of(0, 1, 15, 16, 31))];
    await expectValues(tensors.get("plain").unpack().take(places), [-4, -3.5, 3.5, 3.5, -4]);
    await expectValues(tensors.get("shifted").unpack().take(places), [-1, -0.5, 6.5, 6.5, -1]);
  });

  it("floats become tensors, with their sides reversed, at any alignment and in versions 2 and 3", async () => {
    const halves = {
      h: ["F16", [3], Uint16Array.of(0x3c00, 0xc000, 1)],
      b: ["BF16", [], Uint16Array.of(0x4040)],
    };
    for (const alignment of [1, 8, 16, 24, 64, 4096]) {
      const all = { ...halves, ...SMALL, none: ["Q8_0", [0, 32], u8()] };
      const file = ggufOf(all, { "general.alignment": ["u32", alignment] }, alignment === 8 ? 2 : 3);
      const { tensors } = await gpu.loadGguf(streamOf(piecesOf(file, 7)));
      expect(tensors.get("a")).to.be.instanceOf(Tensor);
      expect(tensors.get("w")).to.be.instanceOf(PackedMatrix);
      await expectTensor(tensors.get("a"), "float32", [2, 3], [1, 2, 3, 4, 5, 6]);
      await expectTensor(tensors.get("h"), "float16", [3], [1, -2, 2 ** -24]);
      await expectTensor(tensors.get("b"), "bfloat16", [], [3]);
      await expectTensor(tensors.get("w").unpack(), "float32", [3, 32], decoded("Q4_0", blocks));
      await expectTensor(tensors.get("none").unpack(), "float32", [0, 32], []);
    }
  });

  it("metadata arrives as numbers, booleans, strings and arrays", async () => {
    const same = {
      ...{ u8: 255, i8: -128, u16: 65535, i16: -2, u32: 2 ** 32 - 1, i32: -(2 ** 31), f32: -0.5, f64: 0.1 },
      ...{ u64: 2 ** 53 - 1, i64: -5, bool: true, string: "\ufeffé\0😀" },
    };
    const file = ggufOf(
      {},
      {
        ...Object.fromEntries(Object.entries(same).map(([type, value]) => [type, [type, value]])),
        large: ["u64", 2n ** 64n - 1n],
        low: ["i64", -(2n ** 63n)],
        broken: ["string", u8(0x61, 0xff)],
        nested: [
          "array",
          [
            "array",
            [
              ["i16", [-1, 2]],
              ["string", ["a"]],
              ["f32", []],
            ],
          ],
        ],
      },
    );
    const { metadata, tensors } = await gpu.loadGguf(file);
    const others = {
      large: 2n ** 64n - 1n,
      low: -(2n ** 63n),
      broken: "a\ufffd",
      nested: [[-1, 2], ["a"], []],
    };
    expect([Object.fromEntries(metadata), tensors.size]).to.deep.equal([{ ...same, ...others }, 0]);
  });

  it("a header of 150,000 strings loads, with progress to the end", async () => {
    const [tokens, calls] = [range(150_000).map((at) => `Ġtoken${at}`), []];
    const file = ggufOf(SMALL, { tokens: ["array", ["string", tokens]] });
    const onProgress = (...call) => calls.push(call);
    const { metadata, tensors } = await gpu.loadGguf(streamOf(piecesOf(file, 50_000)), { onProgress });
    expect(metadata.get("tokens").join()).to.equal(tokens.join());
    await expectValues(tensors.get("a"), [1, 2, 3, 4, 5, 6]);
    expect(calls.at(-1)).to.deep.equal([file.length, file.length]);
  });

  it("another type is refused by name, unless the filter leaves it out", async () => {
    for (const [number, name] of [
      [10, "Q2_K"],
      [11, "Q3_K"],
      [16, "IQ2_XXS"],
      [26, "I32"],
      [35, "TQ2_0"],
      [39, "MXFP4"],
      [99, "99"],
    ]) {
      const file = ggufOf({ odd: [number, [256], new Uint8Array(84)], ...SMALL });
      await rejectsCode("unsupported", gpu.loadGguf(file), '"odd"', name);
      const { tensors } = await gpu.loadGguf(file, { filter: (each) => each !== "odd" });
      expect(tensors).to.have.all.keys("a", "w");
    }
  });

  it("an abort ends the load, cancels its stream and frees what had come", async () => {
    const file = ggufOf({ ...SMALL, large: ["Q8_0", [2 ** 15, 32], new Uint8Array(34 << 15)] });
    const [controller, reason] = [new AbortController(), new Error("enough")];
    let cancelled = false;
    const loading = gpu.loadGguf(
      streamOf(piecesOf(file, 70_000), () => (cancelled = true)),
      {
        signal: controller.signal,
        onProgress: (loaded) => loaded > MiB / 2 && controller.abort(reason),
      },
    );
    expect(await loading.catch((error) => error)).to.equal(reason);
    expect([cancelled, gpu.stats().liveBytes]).to.deep.equal([true, 0]);
  });

  const sound = ggufOf(SMALL, { list: ["array", ["u8", [1]]] });
  const deep = range(17).reduce((inner) => ["array", [inner]], ["u8", []]);
  const twice = (pair) => [pair, pair];
  for (const [fault, file, code, ...words] of [
    ["safetensors", fileOf({ a: ["F32", [1], f32(1)] }), "format", "not GGUF", "safetensors"],
    ["version 1", ggufOf(SMALL, {}, 1), "unsupported", "version 1"],
    ["the other byte order", ggufOf(SMALL, {}, 3 << 24), "unsupported", "big-endian"],
    ["a huge count of tensors", patched(sound, 8, long(2n ** 63n)), "format"],
    ["a huge count of keys", patched(sound, 16, long(2 ** 40)), "format"],
    ["a huge key", patched(sound, 24, long(2 ** 32)), "format"],
    ["a huge array", patched(sound, 44, long(2n ** 64n - 1n)), "format"],
    ["a value of no type", patched(sound, 36, word(13)), "format", "type 13"],
    ["arrays nested too deep", ggufOf({}, { deep: ["array", deep] }), "format", 16],
    ["a key twice", ggufOf({}, twice(["key", ["u8", 1]])), "format", '"key"', "twice"],
    ["a tensor twice", ggufOf(twice(["a", SMALL.a])), "format", '"a"', "twice"],
    ["an alignment of 0", ggufOf(SMALL, { "general.alignment": ["u32", 0] }), "format", "alignment"],
    ["an offset off the alignment", ggufOf({ a: [...SMALL.a, 4] }), "format", '"a"', "alignment"],
    ["a huge offset", ggufOf({ a: [...SMALL.a, 2n ** 64n - 32n] }), "format", '"a"'],
    ["tensors that overlap", ggufOf({ ...SMALL, b: [...SMALL.a, 0] }), "format", "overlaps"],
    ["rows of part of a block", ggufOf({ w: ["Q4_0", [2, 48], blocks] }), "format", '"w"', 32],
    ["a huge side", ggufOf({ w: ["Q4_0", [2 ** 40, 32], blocks] }), "format", 2 ** 40],
    ["too many weights", ggufOf({ w: ["Q4_0", [2 ** 30, 32], blocks] }), "limit", '"w"'],
    ["nine axes", ggufOf({ a: ["F32", Array(9).fill(1), f32(1)] }), "format", "9 axes"],
  ]) {
    it(`a file with ${fault} is refused, and leaves nothing allocated`, async () => {
      for (const source of [file, streamOf(piecesOf(file, 50))])
        await rejectsCode(code, gpu.loadGguf(source), ...words);
      expect(gpu.stats().liveBytes).to.equal(0);
    });
  }

  it("a count past the header's limit ends a stream that has no end", async () => {
    const endless = (function* () {
      for (yield patched(sound, 44, long(10 ** 8)); ;) yield new Uint8Array(MiB);
    })();
    await rejectsCode("format", gpu.loadGguf(streamOf(endless)), 100_000_000);
  });

  it("a file cut anywhere is truncated", async () => {
    for (const length of range(sound.length)) {
      const file = sound.subarray(0, length);
      await rejectsCode(
        "format",
        gpu.loadGguf(length % 2 ? file : streamOf(piecesOf(file, 40))),
        "truncated",
      );
      expect(gpu.stats().liveBytes).to.equal(0);
    }
  });

  it("a mangled file loads no more than it holds, or is refused, and leaks nothing", async () => {
    const [random, seen] = [new Random(2), new Set()];
    const original = ggufOf(SMALL, {
      "general.alignment": ["u32", 16],
      words: ["array", ["string", ["a", "bc"]]],
    });
    for (let round = 0; round < 600; round++) {
      const file = original.slice();
      for (let edits = random.between(1, 3); edits > 0; edits--)
        file[random.between(0, 190)] = random.pick([0, 1, 8, 9, 32, 255, random.between(0, 255)]);
      const outcome = await gpu
        .loadGguf(random.chance(0.5) ? file : streamOf(piecesOf(file, 64)))
        .catch((error) => error);
      if (outcome.tensors) {
        for (const each of outcome.tensors.values()) {
          expect(each.shape.reduce((all, side) => all * side, 1)).to.be.at.most(2 * file.length);
          each.dispose();
        }
      } else expect(outcome).to.be.instanceOf(SluiceError);
      seen.add(outcome.code ?? "loaded");
      expect(gpu.stats().liveBytes).to.equal(0);
    }
    expect([...seen].filter((code) => code !== "limit")).to.have.members(["loaded", "format", "unsupported"]);
  });
});
