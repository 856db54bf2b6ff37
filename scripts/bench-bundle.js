// Bundles the benchmark, for Node and for a page.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { exposeTvm, tvmNodeModules } from "./expose-tvm.js";
import { root } from "./process.js";

const SUITES = ["runtime", "tensor", "sweep", "python", "models", "llm", "training", "onnx"];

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

/** The soak's census and the contenders that need Node name its modules, in code that a page never reaches. */
const NOT_IN_PAGES = ["node:*", ...tvmNodeModules];

/**
 * @param {string} outdir
 * @param {{ withPage?: boolean }} [options] whether to add the page that contenders run in under Chromium
 */
export async function bundleForNode(outdir, { withPage = false } = {}) {
  await bundle(outdir, {
    entryPoints: [
      "bench/main.ts",
      "bench/standalone.ts",
      "scripts/visit.ts",
      ...SUITES.map((suite) => ({ in: `bench/${suite}/child.ts`, out: `${suite}-child` })),
    ],
    platform: "node",
    external: ["sluice-gpu", "webgpu", "ws", "onnxruntime-web", "pyodide", "playwright-core"],
    // TensorFlow.js's builds for Node are CommonJS, and ask for Node's own modules.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
  });
  if (!withPage) return;
  const external = ["sluice-gpu", "onnxruntime-web", ...NOT_IN_PAGES];
  await bundle(join(outdir, "page"), { entryPoints: ["bench/harness/page.ts"], external });
  cpSync(join(root, "bench/harness/index.html"), join(outdir, "page/index.html"));
  // The bundled launcher looks for its flags one folder up.
  cpSync(join(root, "webdriver.json"), join(outdir, "../webdriver.json"));
}

/** @param {string} outdir */
export async function bundleForFirefox(outdir) {
  await bundle(outdir, { entryPoints: ["bench/firefox/page.ts"], external: NOT_IN_PAGES });
  // esbuild leaves `new URL(…, import.meta.url)` alone, so the wasm must be where the package has it.
  cpSync(join(root, "pkg/sluice_bg.wasm"), join(outdir, "pkg/sluice_bg.wasm"));
}
