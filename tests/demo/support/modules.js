// Gives a test in Node a module of the demo that needs no page.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export async function loadModule(path) {
  const entryPoints = [fileURLToPath(new URL(`../../../www/${path}`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
