// An esbuild plugin for the tests and benchmarks that compare Sluice with TVM's own context.
import { readFileSync } from "node:fs";

/**
 * TVM's package holds the classes `WebGPUContext` and `Memory`, but does not export them.
 * @type {import("esbuild").Plugin}
 */
export const exposeTvm = {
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

/** Named in TVM's paths for Node, which a page never reaches. */
export const tvmNodeModules = ["fs", "path", "crypto", "perf_hooks", "ws"];
