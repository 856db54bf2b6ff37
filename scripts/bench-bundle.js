// Bundles the benchmark, for Node and for a page.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { exposeTvm, tvmNodeModules } from "./expose-tvm.js";
import { root } from "./process.js";

const SUITES = ["runtime", "tensor", "sweep", "python", "models"];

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
      ...SUITES.map((suite) => ({ in: `bench/${suite}/child.ts`, out: `${suite}-child` })),
    ],
    platform: "node",
    external: ["sluice-gpu", "webgpu", "ws", "onnxruntime-web", "pyodide"],
    // TensorFlow.js's builds for Node are CommonJS, and ask for Node's own modules.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
}

/**
 * @param {string} outdir
 * @param {{ entry?: string, from?: string }} [options] `from` is the folder of the build of the package to use.
 */
export async function bundleForPage(outdir, { entry = "bench/runtime/page.ts", from = root } = {}) {
  /** @type {import("esbuild").Plugin} */
  const packageFrom = {
    name: "package-from",
    setup(builder) {
      builder.onResolve({ filter: /^sluice-gpu(\/|$)/ }, ({ path, kind, pluginData }) => {
        return pluginData ? undefined : builder.resolve(path, { kind, resolveDir: from, pluginData: true });
      });
    },
  };
  await bundle(outdir, {
    entryPoints: [entry],
    plugins: [exposeTvm, packageFrom],
    // The soak's census names Node's modules, in code that a page never reaches.
    external: ["node:*", ...tvmNodeModules],
  });
  // esbuild leaves `new URL(…, import.meta.url)` alone, so the wasm must be where the package has it.
  cpSync(join(from, "pkg/sluice_bg.wasm"), join(outdir, "pkg/sluice_bg.wasm"));
}
