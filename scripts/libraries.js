// Puts the code of the libraries that two entry points use into dist/, with their licences. A worker has no import map,
// and so could not find them by name.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./process.js";

/** By the module that imports them. */
const LIBRARIES = {
  "llm/libraries": ["@huggingface/jinja", "@huggingface/tokenizers"],
  "ort/common": ["onnxruntime-common"],
};

/** @param {string} name */
function licenceOf(name) {
  const read = (/** @type {string} */ path) => fs.readFileSync(join(root, path), "utf8");
  if (name !== "onnxruntime-common") return read(`node_modules/${name}/LICENSE`);
  // Its package has only the notice in each file's first lines.
  return read("LICENSE-MIT").replace(/^Copyright .*$/m, "Copyright (c) Microsoft Corporation");
}

/** @param {string} folder what tsc has made of js/ */
export async function addLibraries(folder) {
  const { build } = await import("esbuild");
  for (const [module, names] of Object.entries(LIBRARIES)) {
    const outfile = join(folder, `${module}.js`);
    await build({
      absWorkingDir: root,
      entryPoints: [`js/${module}.ts`],
      outfile,
      format: "esm",
      target: "es2022",
      bundle: true,
      minify: true,
      keepNames: true,
      external: ["./devices.js", "./session.js"],
      banner: { js: `/*! Holds ${names.join(" and ")}. See LICENSES.txt. */` },
    });
    const licences = names.map((name) => `${name}\n\n${licenceOf(name)}`);
    fs.writeFileSync(join(dirname(outfile), "LICENSES.txt"), licences.join("\n\n"));
  }
}
