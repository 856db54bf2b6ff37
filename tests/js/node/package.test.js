// The shipped files, as Node sees them.

import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect } from "chai";
import { afterTest } from "../support/cleanup.js";
import { host } from "../support/host.js";

const entry = fileURLToPath(host.packageUrl);
const root = dirname(fileURLToPath(import.meta.resolve("sluice-gpu/package.json")));

const shipped = (ending) =>
  ["dist", "pkg"]
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((file) => join(root, folder, file)),
    )
    .filter((file) => file.endsWith(ending));

/** The URL of the entry point in a copy that has no wasm file and no `webgpu` package near it. */
function bareCopy() {
  const copy = mkdtempSync(join(tmpdir(), "sluice-"));
  afterTest(() => rmSync(copy, { recursive: true }));
  for (const file of [join(root, "package.json"), ...shipped(".js")])
    cpSync(file, join(copy, relative(root, file)));
  return pathToFileURL(join(copy, relative(root, entry))).href;
}

describe("the package in Node", () => {
  it("is imported without its wasm, and says what is missing only when it is used", async () => {
    const outcome = await host.isolated(
      async (_, { url, wasm }) => {
        const { WebGpuContext } = await import(url);
        const attempt = (options) =>
          WebGpuContext.create(options).catch(({ name, code, message }) => ({ name, code, message }));
        const { readFileSync } = await import("node:fs");
        return {
          noWasm: await attempt({ gpu: { requestAdapter: async () => null } }),
          noPeer: await attempt({ wasm: readFileSync(wasm) }),
        };
      },
      { url: bareCopy(), wasm: shipped("sluice_bg.wasm")[0] },
    );
    expect(outcome.noWasm.name).to.equal("SluiceError");
    expect(outcome.noWasm.message).to.include(".wasm");
    expect(outcome.noPeer.code).to.equal("unsupported");
    expect(outcome.noPeer.message).to.include("webgpu");
  });

  it("lets a library that is given its device find WebGPU's globals, and replaces none", async () => {
    const found = await host.isolated(async (load) => {
      globalThis.GPUMapMode = "the caller's";
      const { device } = await (await load()).WebGpuContext.create();
      const buffer = device.createBuffer({ size: 4, usage: globalThis.GPUBufferUsage.STORAGE });
      return [buffer.usage, buffer instanceof globalThis.GPUBuffer, globalThis.GPUMapMode];
    });
    expect(found).to.deep.equal([0x80, true, "the caller's"]);
  });

  it("keeps room for itself in a wasm memory that the host stops short", async () => {
    const outcome = await host.isolated(async (load) => {
      (await import("node:v8")).setFlagsFromString("--wasm-max-mem-pages=5000");
      const gpu = await (await load()).WebGpuContext.create();
      const x = gpu.tensor([1, 2]);
      const fillers = [2 ** 24, 2 ** 16, 16].map((size) => () => gpu.memory.alloc(size));
      const codes = [...fillers, () => x.add(1)].map((call) => {
        try {
          for (;;) call();
        } catch (error) {
          return error.code;
        }
      });
      return [[...new Set(codes)], await x.add(x).array()];
    });
    expect(outcome).to.deep.equal([["out-of-memory"], [2, 4]]);
  });

  it("ships no script that makes code from text", () => {
    const scripts = shipped(".js");
    expect(scripts).to.include(entry);
    for (const file of scripts) {
      expect(/\bnew Function\b|\beval\s*\(/.test(readFileSync(file, "utf8")), file).to.equal(false);
    }
  });

  it("ships no shader with a float literal that a browser may refuse", () => {
    const text = readFileSync(shipped("sluice_bg.wasm")[0], "latin1");
    const shaders = text.match(/[\t\n -~]*@(compute|fragment)[\t\n -~]*/g);
    expect(shaders).not.to.be.empty;
    expect(shaders.join("\n")).not.to.match(/3\.4028235e\+?38|\b\d{30,}\.\d/);
  });
});
