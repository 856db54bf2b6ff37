// Devices with small limits, a compiler that refuses our shaders, or a watchdog.

import { expect } from "chai";
import { expectBytes, MiB, pattern, range, readU32, u8 } from "../support/bytes.js";
import { openContext, openSpied, statsSince, wrapGpu } from "../support/contexts.js";
import { rejectsCode } from "../support/errors.js";
import { host } from "../support/host.js";
import { expectWorking, once } from "../support/kernels.js";
import { Spy } from "../support/spy.js";

/** A `GPU` that has only a compatibility adapter. Its devices refuse workgroups of over 128 threads. */
function compatibilityGpu() {
  const small = { maxComputeInvocationsPerWorkgroup: 128, maxComputeWorkgroupSizeX: 128 };
  return wrapGpu((adapter, { featureLevel }) => {
    if (featureLevel !== "compatibility") return null;
    const requestDevice = async () => {
      const device = await adapter.requestDevice();
      const limits = {};
      for (const name in device.limits) limits[name] = small[name] ?? device.limits[name];
      // A host that knows no compatibility mode gives a core device, which would take more.
      new Spy(device).hook("createShaderModule", (proceed, [{ code }]) =>
        proceed({ code: code.replace(/@compute ?@workgroup_size\((\w+)\)/, "const_assert $1 <= 128; $&") }),
      );
      return Object.defineProperty(device, "limits", { value: limits });
    };
    return { features: new Set(), limits: small, requestDevice };
  });
}

describe("a device in compatibility mode", () => {
  it("is used when there is no other, and fills, copies and writes at any offset", async () => {
    const gpu = await openContext({ gpu: compatibilityGpu() });
    expect(gpu.device.limits.maxComputeInvocationsPerWorkgroup).to.equal(128);
    await expectWorking(gpu);
    const [source, target] = [gpu.buffer(pattern(3000)), gpu.buffer(17 * MiB + 2)];
    const expected = new Uint8Array(target.byteLength).fill(7);
    target.fill(0x07070707, "uint32");
    source.copyTo(target, { from: 1, to: 16 * MiB - 1001 });
    expected.set(pattern(3000).subarray(1), 16 * MiB - 1001);
    target.write(u8(1, 2), 3);
    expected.set([1, 2], 3);
    expectBytes(await target.read(), expected);
  });

  it("draws on a canvas", async function () {
    if (!globalThis.OffscreenCanvas || host.name !== "chromium") this.skip();
    const gpu = await openContext({ gpu: compatibilityGpu() });
    const canvas = new OffscreenCanvas(1, 1);
    gpu.bindCanvas(canvas);
    gpu.drawImageFromBuffer(gpu.buffer(u8(10, 20, 30, 255)), 1, 1);
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    expect([...copy.getImageData(0, 0, 1, 1).data]).to.deep.equal([10, 20, 30, 255]);
    await gpu.sync();
  });
});

describe("a built-in kernel that does not compile", () => {
  const refusals = {
    module: (code) => `${code}\nconst_assert refused_by_the_driver;`,
    pipeline: (code) =>
      `override refused_by_the_driver: u32;\n${code.replace(/(fn main[^{]*{)/, "$1 _ = refused_by_the_driver;")}`,
  };
  const ways = {
    eagerly: (gpu, work) => work(),
    "in a replay": (gpu, work) => gpu.record(work).submit(),
    "in a later replay": async (gpu, work) => {
      const sequence = gpu.record(work);
      await new Promise((resolve) => setTimeout(resolve, 100));
      await gpu.sync().catch(() => {});
      sequence.submit();
    },
  };
  for (const [stage, refuse] of Object.entries(refusals)) {
    for (const [way, run] of Object.entries(ways)) {
      it(`gives the read the cause, when its ${stage} is refused and it runs ${way}`, async () => {
        const { gpu, spy } = await openSpied();
        const [buffer, copy] = [gpu.buffer(4), gpu.buffer(4)];
        const unhook = spy.hook("createShaderModule", (proceed, [{ code }]) =>
          proceed({ code: refuse(code) }),
        );
        await run(gpu, () => buffer.fill(5, "uint32"));
        buffer.copyTo(copy);
        // Dawn names what it refuses; Firefox does so only for a module.
        const cause = host.name === "firefox" ? [] : ["refused_by_the_driver"];
        await rejectsCode("validation", copy.read(), 'kernel "sluice fill"', ...cause);
        unhook();
        buffer.fill(6, "uint32");
        expect(await readU32(buffer)).to.deep.equal([6]);
      });
    }
  }
});

describe("long work", () => {
  const ways = { eagerly: (gpu, work) => work(), "in a replay": (gpu, work) => gpu.record(work).submit() };

  for (const [way, run] of Object.entries(ways)) {
    it(`has at most three 2048² matmuls in a submit, ${way}`, async () => {
      const { gpu, spy } = await openSpied();
      const counts = [0];
      // The dispatches are only counted: a software adapter would take minutes over them.
      spy.hook("dispatchWorkgroups", () => void counts[counts.length - 1]++);
      spy.hook("submit", (proceed) => (counts.push(0), proceed()));
      const x = gpu.tensor(gpu.buffer(16 * MiB), { shape: [2048, 2048] });
      run(gpu, () => range(40).forEach(() => x.matmul(x).realize().dispose()));
      await gpu.sync();
      const perMatmul = counts.reduce((sum, count) => sum + count) / 40;
      expect(perMatmul).to.be.at.least(1);
      expect(Math.max(...counts) / perMatmul).to.be.at.most(3);
    });

    it(`is cut among a user's dispatches over much memory, and keeps their order, ${way}`, async () => {
      const gpu = await openContext();
      const wgsl = once(
        "@group(0) @binding(1) var<uniform> step: u32;",
        "if (id.x == 0) { out[0] = out[0] * 3 + step; }",
      );
      const kernel = await gpu.kernel(wgsl.replace("main()", "main(@builtin(workgroup_id) id: vec3u)"));
      const submits = async (out) => {
        const since = statsSince(gpu);
        run(gpu, () => range(200).forEach((step) => kernel.dispatch({ out, step }, 4096)));
        const [word] = await out.read(Uint32Array, 0, 1);
        expect(word).to.equal(range(200).reduce((sum, step) => (sum * 3 + step) >>> 0, 0));
        return since().submits;
      };
      expect([await submits(gpu.buffer(4)), await submits(gpu.buffer(64 * MiB))]).to.deep.equal([1, 3]);
    });
  }
});
