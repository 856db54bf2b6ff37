// A stack overflow or full wasm memory is an error that the context outlives, and memory grows in few steps.

import { expect } from "chai";
import { WebGpuContext } from "sluice-gpu";
import { range, readU32 } from "../support/bytes.js";
import { openContext, openDevice } from "../support/contexts.js";
import { collect, growWasm, wasmBytes } from "../support/heap.js";
import { host } from "../support/host.js";
import { expectWorking, incrementer } from "../support/kernels.js";

/** Tries `call` at the stack's limit, then a frame above that, and so on until it returns. */
function fromTheLimit(call) {
  const thrown = [];
  const descend = () => {
    try {
      descend();
    } catch (error) {
      thrown[thrown.length] = error;
      call();
    }
  };
  descend();
  return thrown;
}

function expectOverflows(errors) {
  const names = new Set(errors.map((error) => error.name));
  expect([...names]).to.deep.equal([host.name === "firefox" ? "InternalError" : "RangeError"]);
}

describe("a stack overflow", function () {
  this.timeout(120_000);

  it("at any depth loses no work, and runs none twice", async () => {
    const gpu = await openContext();
    const [increment, data] = [await incrementer(gpu), gpu.buffer(4)];
    for (const round of range(3)) {
      range(10).forEach(() => increment(data));
      expectOverflows(fromTheLimit(() => gpu.flushCommands()));
      expectOverflows(fromTheLimit(() => increment(data)));
      let read;
      expectOverflows(fromTheLimit(() => (read = data.read(Uint32Array))));
      expect([...(await read)]).to.deep.equal([11 * (round + 1)]);
    }
    await gpu.sync();
    expectOverflows(fromTheLimit(() => gpu.dispose()));
    await expectWorking(await openContext());
  });

  it("in a runaway recursion leaves the context working, through scopes and recordings too", async () => {
    const gpu = await openContext();
    const [x, data] = [gpu.tensor([1, 2, 3]), gpu.buffer(4)];
    const sums = () => (x.sum().dispose(), sums(), 0);
    const scopes = () => gpu.scope(() => (x.add(1), scopes(), 0));
    for (const recurse of [sums, scopes, () => gpu.record(sums)]) {
      const { liveBytes } = gpu.stats();
      expect(recurse).to.throw(/call stack|recursion/);
      // The call that disposes of the last sum may be the one that overflows.
      expect(gpu.stats().liveBytes - liveBytes).to.be.at.most(256);
      expect([await x.sum().item(), await readU32(data)]).to.deep.equal([6, [0]]);
    }
  });
});

describe("wasm memory", function () {
  this.timeout(120_000);

  it("that fills up gives out-of-memory, and the context goes on", async () => {
    const outcomes = await host.isolated(async (load) => {
      let memory;
      for (const name of ["instantiate", "instantiateStreaming"]) {
        const instantiate = WebAssembly[name];
        WebAssembly[name] = async (...given) => {
          const made = await instantiate(...given);
          memory = (made.instance ?? made).exports.memory;
          return made;
        };
      }
      const gpu = await (await load()).WebGpuContext.create();
      const kernel = await gpu.kernel(`
        @group(0) @binding(0) var<storage, read_write> n: u32;
        @compute @workgroup_size(1) fn main() { n += 1; }`);
      const [x, bound] = [gpu.tensor([1, 2]), kernel.bind({ n: gpu.buffer(4) })];
      const untilFailure = (call) => {
        try {
          for (;;) call();
        } catch (error) {
          return error.code ?? String(error);
        }
      };
      // Pages that the allocator does not know of fill all but the last 64 MiB, and cost nothing.
      memory.grow(65536 - 1024 - memory.buffer.byteLength / 65536);
      let recorded;
      gpu.record(() => (recorded = untilFailure(() => bound.run(1)))).dispose();
      const made = untilFailure(() => x.add(1));
      const sum = await x.add(x).array();
      gpu.dispose();
      return { recorded, made, sum };
    });
    const full = "out-of-memory";
    expect(outcomes).to.deep.equal({ recorded: full, made: full, sum: [2, 4] });
  });

  it("grows in a few steps under half a million live tensors, as each can cost a collection", async () => {
    const { steps, last } = await host.isolated(async (load) => {
      const gpu = await (await load()).WebGpuContext.create();
      const [x, pointer, sizes, live] = [gpu.tensor([1]), gpu.memory.alloc(1), new Set(), []];
      while (live.length < 500_000) {
        live.push(x.add(live.length));
        if (live.length % 100 === 0) sizes.add(gpu.memory.viewRawBytes(pointer, 1).buffer.byteLength);
      }
      return { steps: [...sizes].filter((size) => size > 2 ** 25).length, last: await live.at(-1).item() };
    });
    expect(last).to.equal(500_000);
    expect(steps).to.be.within(1, 20);
  });

  it("keeps nothing of disposed contexts on an adopted device", async () => {
    const [gpu, device] = [await openContext(), await openDevice()];
    const churn = async (rounds) => {
      for (let round = 0; round < rounds; round++) {
        await Promise.all(range(50).map(async () => (await WebGpuContext.create({ device })).dispose()));
        await collect();
      }
    };
    await churn(3);
    const before = growWasm(gpu);
    await churn(20);
    expect(wasmBytes(gpu) - before).to.be.at.most(128 * 1024);
  });
});
