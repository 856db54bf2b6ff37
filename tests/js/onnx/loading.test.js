// Loading ONNX files: encodings, external data, refusals, and files that are damaged.

import { expect } from "chai";
import { SluiceError } from "sluice-gpu";
import { loadOnnx } from "sluice-gpu/onnx";
import { shadow } from "../support/cleanup.js";
import { openContext } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { Random } from "../support/random.js";
import {
  BOOL,
  bytesOf,
  DOUBLE,
  external,
  FLOAT,
  FLOAT16,
  FLOAT8,
  floats,
  graph,
  inChunks,
  INT64,
  INT8,
  ints,
  join,
  message,
  model,
  node,
  open,
  resultOf,
  STRING,
  tensor,
  varint,
} from "./files.js";

/** More elements than pass through the importer. */
const MANY = 9000;
const counting = (length) => Array.from({ length }, (_, at) => at % 3);
const constant = (y, type = FLOAT) => model({ constants: [y], outputs: { y: type } });

describe("loadOnnx", () => {
  it("reads small and large tensors in every encoding, however the file is cut", async () => {
    const gpu = await openContext();
    for (const length of [2, MANY]) {
      const values = counting(length);
      const [packed, halves] = [
        (list) => join(list.map(varint)),
        values.map((it) => [0, 0x3c00, 0x4000][it]),
      ];
      const pairs = Uint8Array.from(
        { length: length / 2 },
        (_, at) => values[2 * at] | (values[2 * at + 1] << 4),
      );
      for (const [type, fields] of [
        [FLOAT, { 9: Float32Array.from(values) }],
        [FLOAT, { 4: Float32Array.from(values) }],
        [FLOAT, { 4: values.map((float) => ({ float })) }],
        [DOUBLE, { 10: Float64Array.from(values) }],
        [FLOAT16, { 5: packed(halves) }],
        [FLOAT16, { 9: Uint16Array.from(halves) }],
        [INT64, { 7: packed(values) }],
        [INT64, { 9: BigInt64Array.from(values, BigInt) }],
        [INT8, { 5: values }],
        [22, { 9: pairs }],
      ]) {
        // The elements come before the type and the shape, as protobuf allows.
        const file = constant(join([message(fields), tensor("y", type, [length], {})]), type);
        const loaded = await loadOnnx(gpu, inChunks(file, length === MANY ? 9001 : 1));
        expect(await resultOf(loaded), `type ${type}, field ${Object.keys(fields)}`).to.eql(values);
        loaded.dispose();
      }
    }
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("reads Constant nodes and sparse initializers, and nodes in any order", async () => {
    const sparse = message({ 1: floats("few", [5]), 2: ints("", [1]), 3: [MANY] });
    const nodes = [
      node("Add", "all few", "y"),
      node("Constant", "", "all", { value: { tensor: floats("", counting(MANY)) } }),
    ];
    expect((await resultOf(await open(await openContext(), { nodes, sparse }))).slice(0, 4)).to.eql([
      0, 6, 2, 0,
    ]);
  });

  it("sends each weight to the GPU as it arrives, and reports progress", async () => {
    const gpu = await openContext();
    const constants = ["a", "b"].map((name) => floats(name, counting(MANY)));
    const [file, reports] = [model({ constants, outputs: { a: FLOAT, b: FLOAT } }), []];
    const onProgress = (loaded, total) => reports.push([loaded, total, gpu.stats().uploadedBytes]);
    (await loadOnnx(gpu, inChunks(file, 4096), { onProgress })).dispose();
    expect(reports.find(([, , uploaded]) => uploaded > 0)[0]).to.be.below(0.6 * file.length);
    expect(reports.at(-1)).to.eql([file.length, file.length, 8 * MANY]);
  });

  it("keeps no weight in the importer's memory", async () => {
    const [gpu, memories, { instantiate }] = [await openContext(), [], WebAssembly];
    const spy = (...given) =>
      instantiate(...given).then((made) => (memories.push(made.exports.memory), made));
    shadow(WebAssembly, "instantiate", spy);
    await open(gpu, constant(tensor("y", FLOAT, [2 ** 21], { 9: new Float32Array(2 ** 21) })));
    expect(memories[0].buffer.byteLength).to.be.below(2 << 20);
  });

  it("can be aborted, and leaves nothing", async () => {
    const [gpu, controller] = [await openContext(), new AbortController()];
    const file = model({ constants: ["y", "z"].map((name) => floats(name, counting(MANY))) });
    const onProgress = (loaded) => loaded > 5 * MANY && controller.abort("enough");
    const reason = await loadOnnx(gpu, inChunks(file, 4096), { onProgress, signal: controller.signal }).catch(
      (it) => it,
    );
    expect([reason, gpu.stats().liveBytes]).to.eql(["enough", 0]);
  });

  it("refuses arguments that it would otherwise drop", async () => {
    const [gpu, file] = [await openContext(), constant(floats("y", [1]))];
    await rejectsCode("invalid-argument", loadOnnx(file), "WebGpuContext");
    await rejectsCode("invalid-argument", loadOnnx(gpu, 7), "source");
    await rejectsCode("invalid-argument", loadOnnx(gpu, file, { external: {} }), "external");
    await rejectsCode("invalid-argument", loadOnnx(gpu, file, { filter: () => true }), "filter");
    await rejectsCode("invalid-argument", loadOnnx(gpu, file, new AbortController().signal), "options");
    await rejectsCode("invalid-argument", loadOnnx(gpu, file, { externalData: [] }), "externalData");
    await rejectsCode(
      "invalid-argument",
      loadOnnx(gpu, file, { externalData: { "w.bin": file } }),
      '"w.bin"',
    );
    await rejectsCode("invalid-argument", loadOnnx(gpu, file, {}, 1), "4 arguments");
  });

  describe("with external data", () => {
    const data = bytesOf(Float32Array.from([-1, -1, ...counting(MANY)]));
    const at = (location) => constant(external("y", [3], { location, offset: 8, length: 12 }));

    it("takes tensors from any place in the file that it is given", async () => {
      const gpu = await openContext();
      expect(await resultOf(await open(gpu, at("./w.bin"), { externalData: { "w.bin": data } }))).to.eql([
        0, 1, 2,
      ]);
      const constants = [
        external("y", [MANY], { location: "w.bin", offset: 8 }),
        external("z", [2], { location: "./w.bin", offset: 4 }),
      ];
      const externalData = { "./w.bin": inChunks(data, 1001) };
      const { y, z } = await (
        await open(gpu, { constants, outputs: { y: FLOAT, z: FLOAT } }, { externalData })
      ).run({});
      expect([await y.array(), await z.array()]).to.eql([counting(MANY), [-1, 0]]);
    });

    it("seeks it beside the model, with the same headers", async () => {
      const [gpu, asked] = [await openContext(), []];
      const fetch = async (url, { headers }) => {
        asked.push(`${url} ${headers.authorization}`);
        return new Response(url.endsWith(".onnx") ? at("data/a#b.bin") : data);
      };
      const loaded = await loadOnnx(gpu, "https://models.test/a/m.onnx", {
        fetch,
        headers: { Authorization: "key" },
      });
      expect(await resultOf(loaded)).to.eql([0, 1, 2]);
      expect(asked).to.eql(["https://models.test/a/m.onnx key", "https://models.test/a/data/a%23b.bin key"]);
    });

    it("names a file that is missing, short or a web page", async () => {
      const gpu = await openContext();
      const given = (source) => loadOnnx(gpu, at("./w.bin"), { externalData: { "w.bin": source } });
      await rejectsCode("format", loadOnnx(gpu, at("./w.bin")), "w.bin");
      await rejectsCode("format", given(data.subarray(0, 19)), "w.bin", "19 bytes", 20);
      await rejectsCode("format", given(new Blob(["<!DOCTYPE html><title>Sign in</title>"])), "web page");
    });

    it("refuses a location that leaves the model's folder, before it asks for anything", async () => {
      const [gpu, asked] = [await openContext(), []];
      for (const location of [
        "../w.bin",
        "a/../../w.bin",
        "..\\w.bin",
        "/w.bin",
        "//other.test/w.bin",
        "https://other.test/w.bin",
        "C:w.bin",
      ]) {
        const fetch = async (url) => (asked.push(url), new Response(at(location)));
        await rejectsCode(
          "format",
          loadOnnx(gpu, "https://models.test/a/m.onnx", { fetch }),
          "outside the model's folder",
        );
      }
      expect(new Set(asked).size).to.equal(1);
    });
  });

  it("lists all that a model needs and we lack, each thing once", async () => {
    const gpu = await openContext();
    const inner = { graph: graph({ nodes: [node("StringSplit", "x", "z")], outputs: { z: FLOAT } }) };
    const nodes = [
      node("Det", "x", "a"),
      node("Det", "a", "b"),
      node("acme.Blend", "b", "c"),
      node("Pad", "c c", "d", { mode: "mirror" }),
      node("Relu", "d", "e", { leak: 1 }),
      node("Cast", "e", "f", { to: FLOAT8 }),
      node("If", "f", "y", { then_branch: inner, else_branch: inner }),
    ];
    const file = model({ nodes, constants: [floats("w", counting(MANY))], inputs: { x: STRING } });
    const { message } = await rejectsCode("unsupported", loadOnnx(gpu, file));
    expect(message.split("have: ")[1]).to.equal(
      "Det, Pad with mode mirror, Relu with the attribute leak, StringSplit, acme.Blend, the type float8e4m3fn, the type string.",
    );
    await rejectsCode(
      "unsupported",
      loadOnnx(gpu, model({ opset: 99, nodes: [node("Relu", "x", "y")], inputs: { x: FLOAT } })),
      "opset 99",
    );
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("says what is wrong with a file that is no model", async () => {
    const gpu = await openContext();
    const whole = constant(floats("y", counting(MANY)));
    const nested = (depth) => {
      const branch = { graph: depth > 0 ? nested(depth - 1) : graph({ outputs: { x: FLOAT } }) };
      return graph({
        nodes: [
          node("If", "x", "y", {
            then_branch: branch,
            else_branch: { graph: graph({ outputs: { x: FLOAT } }) },
          }),
        ],
        inputs: { x: BOOL },
      });
    };
    const calling = (name, ...others) =>
      message({
        1: name,
        4: "x",
        5: "y0",
        7: others.map((other, at) => node(`my.${other}`, "x", `y${at}`)),
        10: "my",
      });
    const withFunctions = (functions) =>
      model({ nodes: [node("my.f0", "x", "y")], inputs: { x: FLOAT }, functions });
    const doubling = Array.from({ length: 25 }, (_, at) => calling(`f${at}`, `f${at + 1}`, `f${at + 1}`));
    for (const [file, ...words] of [
      [new Uint8Array(), "no graph"],
      [new Blob(["GGUF\x03\0\0\0"]), "a GGUF file"],
      [new Blob(["<html>"]), "HTML"],
      [whole.subarray(0, 20_000), "truncated", 20_000],
      [constant(floats("y", [1, 2], [3])), '"y"', "8 bytes", 12],
      [constant(floats("y", counting(MANY), [2 ** 20, 2 ** 20])), '"y"', "elements"],
      [model({ nodes: [node("Relu", "lost", "y")] }), '"lost"'],
      [model({ nodes: [node("Add", "x", "y")], inputs: { x: FLOAT } }), 'Add "y"', "2 inputs"],
      [model({ nodes: [node("Relu", "x", "y"), node("Neg", "x", "y")], inputs: { x: FLOAT } }), "twice"],
      [model({ nodes: [node("Relu", "z", "y"), node("Neg", "y", "z")] }), "cyclic"],
      [message({ 7: nested(30), 8: message({ 2: 17 }) }), "nested more than 30"],
      [message({ 7: nested(500), 8: message({ 2: 17 }) }), "nested more than 30"],
      [withFunctions([calling("f0", "f0")]), "call themselves"],
      [withFunctions(doubling), "500000 nodes"],
    ]) {
      await rejectsCode("format", loadOnnx(gpu, file), ...words);
    }
    expect(gpu.stats().liveBytes).to.equal(0);
  });

  it("loads a mangled file or refuses it, with no trap and nothing left", async () => {
    const [gpu, random] = [await openContext(), new Random(16)];
    const nodes = [
      node("Shape", "x", "sides"),
      node("Gather", "sides picks", "turned"),
      node("Reshape", "x turned", "a"),
      node("Slice", "a picks turned", "b"),
      node("Transpose", "b", "c", { perm: [1, 0] }),
      node("Split", "c", "d e", { axis: 0 }),
      node("Concat", "e d", "y", { axis: -1 }),
    ];
    const constants = [
      ints("picks", [1, 0]),
      floats("x", [1, 2, 3, 4, 5, 6], [2, 3]),
      floats("w", counting(2100)),
    ];
    const whole = model({ nodes, constants });
    const [outcomes, below] = [new Set(), (count) => random.between(0, count - 1)];
    for (let round = 0; round < 400; round++) {
      const file = whole.slice(0, below(8) ? undefined : below(whole.length));
      for (let left = 1 + below(2); left > 0; left--) file[below(340)] = below(2) ? below(8) : below(256);
      try {
        const loaded = await loadOnnx(gpu, file);
        await loaded
          .run({})
          .then((outputs) => Object.values(outputs).forEach((it) => it.dispose()))
          .finally(() => loaded.dispose());
        outcomes.add("ran");
      } catch (error) {
        expect(error, `round ${round}`).to.be.instanceOf(SluiceError);
        expect(error.cause, `round ${round}`).to.equal(undefined);
        outcomes.add(error.code);
      }
      expect(gpu.stats().liveBytes, `round ${round}`).to.equal(0);
    }
    expect([...outcomes]).to.include.members(["ran", "format", "unsupported"]);
  });
});
