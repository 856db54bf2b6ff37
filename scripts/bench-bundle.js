// Bundles the benchmark, for Node and for a page.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { root } from "./process.js";

/**
 * TVM's package holds the two classes that are measured, but does not export them.
 * @type {import("esbuild").Plugin}
 */
const exposeTvm = {
  name: "expose-tvm",
  setup(build) {
    build.onLoad({ filter: /web-runtime.lib.index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(
        "exports.Instance = Instance;",
        "$& exports.WebGPUContext = WebGPUContext; exports.Memory = Memory;",
      ),
    }));
  },
};

/**
 * @param {string} outdir
 * @param {import("esbuild").BuildOptions} options
 */
async function bundle(outdir, options) {
  const { build } = await import("esbuild");
  rmSync(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    outdir,
    entryNames: "[name]",
    bundle: true,
    splitting: true,
    format: "esm",
    loader: { ".wgsl": "text", ".py": "text" },
    plugins: [exposeTvm],
    ...options,
  });
}

/** @param {string} outdir */
export function bundleForNode(outdir) {
  return bundle(outdir, {
    entryPoints: [
      "bench/main.ts",
      "bench/standalone.ts",
      "bench/hosts/node-child.ts",
      "bench/hosts/timebox-child.ts",
    ],
    platform: "node",
    external: ["sluice-gpu", "webgpu", "ws", "onnxruntime-web"],
    // TensorFlow.js's builds for Node are CommonJS, and ask for Node's own modules.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
}

/** @param {string} outdir */
export async function bundleForPage(outdir) {
  await bundle(outdir, {
    entryPoints: ["bench/hosts/chromium-page.ts"],
    // Named in code that a page never reaches: TVM's paths for Node, and the soak's census.
    external: ["node:*", "fs", "path", "crypto", "perf_hooks", "ws"],
  });
  // esbuild leaves `new URL(…, import.meta.url)` alone, so the wasm must be where the package has it.
  cpSync(join(root, "pkg/sluice_bg.wasm"), join(outdir, "pkg/sluice_bg.wasm"));
}
