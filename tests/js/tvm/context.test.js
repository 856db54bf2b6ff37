// TVM's interface keeps TVM's calling convention, and refuses what TVM would get wrong in silence.

import { expect } from "chai";
import { host } from "../support/host.js";
import { createTvmContext } from "sluice-gpu/tvm";
import { expectBytes, MiB, pattern, range, u32, u8 } from "../support/bytes.js";
import { openDevice } from "../support/contexts.js";
import { rejectsCode, throwsCode } from "../support/errors.js";
import { ECHO, GRID, info, MIX } from "./kernels.js";
import { onBoth, openOurs, tvmMemory } from "./sides.js";

const readWords = async (side, handle, length) => [...(await side.read(handle, Uint32Array, length))];

describe("a TVM shader", () => {
  it("gets its scalars wrapped and rounded as TVM does", async () => {
    const calls = [
      [-1, 2 ** 32 - 1, 0.1, -7],
      [2 ** 31, -1, 1e39, 2 ** 32 + 5],
      [1.9, 2.9, -0, NaN],
      [1.9, 2.9, 0, NaN],
    ];
    const { theirs, ours } = await onBoth(async (side) => {
      const echo = side.context.createShader(...ECHO);
      const outputs = calls.map(() => side.alloc(20));
      calls.forEach(([int, ...rest], at) => echo(int, outputs[at], ...rest, at + 1));
      const words = [];
      for (const output of outputs) words.push(await readWords(side, output, 5));
      return words;
    });
    expect(ours).to.deep.equal(theirs);
    expect(ours[1]).to.deep.equal([2 ** 31, 2 ** 32 - 1, 0x7f800000, 5, 2]);
  });

  it("has a grid past 65,535 folded into z as TVM does", async () => {
    const { theirs, ours } = await onBoth(async (side) => {
      const [grid, seen, grids] = [side.context.createShader(...GRID), side.alloc(16), []];
      for (const [x, y] of [
        [0, 1],
        [5, 3],
        [65_535, 1],
        [65_536, 1],
        [131_071, 2],
      ]) {
        grid(seen, y, 1, x);
        grids.push(await readWords(side, seen, 4));
      }
      return grids;
    });
    expect(ours).to.deep.equal(theirs);
    expect(ours.at(-1)).to.deep.equal([32_768, 2, 4, 131_071]);
  });

  it("may read one buffer through two bindings, and leave bindings and the uniform unused", async () => {
    const sparse = `
      @group(0) @binding(2) var<storage, read_write> total: u32;
      @group(0) @binding(3) var<storage, read> b: u32;
      @group(0) @binding(0) var<storage, read> a: u32;
      @compute @workgroup_size(1) fn sum() { total = a + b; }`;
    const { theirs, ours } = await onBoth((side) => {
      const sum = side.context.createShader(info("sum", Array(4).fill("handle"), [0, 0, 1, 0], []), sparse);
      const [x, total] = [side.from(u32(21)), side.alloc(4)];
      sum(x, x, total, x);
      return readWords(side, total, 1);
    });
    expect([theirs, ours]).to.deep.equal([[42], [42]]);
  });

  it("throws for a bad call, and the work around it survives", async () => {
    const side = await openOurs();
    const [mix, grid] = [MIX, GRID].map((kernel) => side.context.createShader(...kernel));
    const [state, one, seen, freed] = [side.alloc(4), side.from(u32(1)), side.alloc(16), side.alloc(4)];
    mix(state, 0, one, freed, 1, 64);
    side.free(freed);
    throwsCode("invalid-argument", () => mix(state, 0, one, freed, 1, 64), `pointer ${freed}`);
    throwsCode("invalid-argument", () => mix(state, 0, state, one, 1, 64), "stir", "alias");
    throwsCode("invalid-argument", () => mix(state, 0, one, one, 1), "6 arguments, not 5");
    throwsCode("invalid-argument", () => mix(state, "0", one, one, 1, 64), "argument 1");
    throwsCode("invalid-argument", () => grid(seen, 1, 2, 1), "blockIdx.z");
    for (const x of [Infinity, NaN, 1.5, -1]) throwsCode("invalid-argument", () => grid(seen, 1, 1, x));
    throwsCode("limit", () => grid(seen, 65_536, 1, 1), 65_535);
    mix(state, 0, one, one, 1, 64);
    expect(await readWords(side, state, 1)).to.deep.equal([2 * 1664525 + 5]);
  });

  it("is refused for function info that TVM refuses", async () => {
    const { context } = await openOurs();
    for (const [bad, word] of [
      [info("grid", ["handle", "bool"], [1]), "bool"],
      [info("grid", ["handle"], [1], ["vthread.x"]), "vthread.x"],
      [info("grid", ["handle"], [1, 0]), "2 flags"],
      [{ name: "grid" }, "arg_types"],
    ]) {
      throwsCode("invalid-argument", () => context.createShader(bad, GRID[1]), word);
      await rejectsCode("invalid-argument", context.createShaderAsync(bad, GRID[1]), word);
    }
  });

  it("fails the next sync if its WGSL is wrong, and spoils what it should have written", async () => {
    const side = await openOurs();
    const broken = [GRID[0], GRID[1].replace("vec4(size, blocks)", "misspelt")];
    await rejectsCode("shader", side.context.createShaderAsync(...broken), "misspelt");
    const [seen, apart] = [side.alloc(16), side.from(u32(7))];
    side.context.createShader(...broken)(seen, 1, 1, 1);
    // Firefox keeps the compiler's words out of an error scope.
    const words = host.name === "firefox" ? [] : ["misspelt"];
    await rejectsCode("validation", side.context.sync(), "compiling a kernel", ...words);
    await rejectsCode("validation", side.read(seen, Uint32Array, 4));
    expect(await readWords(side, apart, 1)).to.deep.equal([7]);
  });

  it("shares one submit, one pass and one bind group with the calls around it", async () => {
    const side = await openOurs();
    const [mix, state, one] = [side.context.createShader(...MIX), side.alloc(4), side.from(u32(1))];
    for (const term of range(100)) mix(state, term, one, one, 1, 64);
    await readWords(side, state, 1);
    expect(
      ["submit", "beginComputePass", "createBindGroup"].map((call) => side.spy.count(call)),
    ).to.deep.equal([1, 1, 1]);
  });
});

describe("a TVM context", () => {
  it("leaves the neighbours of an unaligned write alone, where TVM writes zeros", async () => {
    const { theirs, ours } = await onBoth(async (side) => {
      const buffer = side.from(new Uint8Array(8).fill(9));
      side.heap().fill(1, 0, 8);
      side.upload(0, buffer, 0, 5);
      return [...(await side.read(buffer, Uint8Array, 8))];
    });
    expect(theirs).to.deep.equal([1, 1, 1, 1, 1, 0, 0, 0]);
    expect(ours).to.deep.equal([1, 1, 1, 1, 1, 9, 9, 9]);
  });

  for (const size of [12, 2 * MiB]) {
    it(`gives zeros around the first write to ${size} bytes of reused memory`, async () => {
      const side = await openOurs(2 * MiB);
      side.free(side.from(pattern(size)));
      const [buffer, expected] = [side.alloc(size), new Uint8Array(size)];
      side.context.copyRawBytesToBuffer(u8(1, 2, 3, 4), buffer, 5, 3);
      expected.set([1, 2, 3], 5);
      expectBytes(await side.read(buffer, Uint8Array, size), expected);
    });
  }

  it("lands a read in a memory that grew meanwhile", async () => {
    const side = await openOurs();
    side.download(side.from(u8(1, 2, 3, 4)), 0, 100, 4);
    side.memory.grow(1);
    await side.context.sync();
    expectBytes(side.heap().subarray(100, 104), u8(1, 2, 3, 4));
  });

  it("throws for a bad handle, size, range or name", async () => {
    const side = await openOurs();
    const { context } = side;
    const [buffer, freed] = [side.alloc(8), side.alloc(8)];
    side.free(freed);
    for (const handle of [0, freed, 99, "length"])
      throwsCode("invalid-argument", () => side.free(handle), handle);
    for (const size of [-1, 1.5, NaN]) {
      throwsCode("invalid-argument", () => side.alloc(size), size);
      throwsCode("invalid-argument", () => context.copyRawBytesToBuffer(u8(1, 2), buffer, 0, size));
    }
    throwsCode("limit", () => side.alloc(2 ** 40));
    throwsCode("out-of-range", () => side.upload(0, buffer, 8, 4));
    throwsCode("out-of-range", () => side.upload(side.heap().length, buffer, 0, 4));
    throwsCode("out-of-range", () => side.download(buffer, 4, 0, 8));
    throwsCode("out-of-range", () => side.copy(buffer, 0, side.alloc(4), 0, 8));
    throwsCode("out-of-range", () => context.copyRawBytesToBuffer(pattern(8).subarray(0, 4), buffer, 0, 8));
    throwsCode("invalid-argument", () => context.getDeviceAPI("toString"), "deviceCopyToGPU");
    throwsCode("invalid-state", () => context.drawImageFromBuffer(buffer, 1, 1), "bindCanvas");
    await rejectsCode("invalid-argument", createTvmContext({}, await openDevice()), "WebAssembly.Memory");
    await rejectsCode("invalid-argument", createTvmContext(tvmMemory(1)), "GPUDevice");
  });

  it("destroys its buffers and its device when disposed, and can then be synced, as TVM's can", async () => {
    const { theirs, ours } = await onBoth(async ({ context, spy, from }) => {
      from(u32(1));
      context.dispose();
      await context.sync();
      return [(await context.device.lost).reason, spy.alive("buffer").length];
    });
    expect(theirs).to.deep.equal(["destroyed", 0]);
    expect(ours).to.deep.equal(theirs);
  });

  it("rejects the sync after a read that disposal cut short", async () => {
    const side = await openOurs();
    side.download(side.from(u32(1)), 0, 0, 4);
    side.context.dispose();
    await rejectsCode("disposed", side.context.sync());
  });

  it("rejects a sync on a lost device", async () => {
    const side = await openOurs();
    side.spy.lose();
    await rejectsCode("device-lost", side.context.sync());
  });
});
