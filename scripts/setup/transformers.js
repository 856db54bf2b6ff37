// Installs transformers.js into the cache if it is missing. With its two ONNX Runtimes it is too large for a checkout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { runAside } from "../process.js";
import { cache } from "./cache.js";

const VERSION = "4.3.2";

/** Resolves to the node_modules folder that has it. */
export async function setUpTransformers() {
  const prefix = join(cache, `transformers-${VERSION}`);
  // npm writes this file last.
  if (!existsSync(join(prefix, "package-lock.json"))) {
    const options = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--package-lock"];
    await runAside("npm", ["install", ...options, `@huggingface/transformers@${VERSION}`]);
  }
  return join(prefix, "node_modules");
}
