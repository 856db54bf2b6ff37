// Finds the test files and bundles them for one host. The package itself stays outside the bundle.

import { readdirSync } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { exposeTvm, tvmNodeModules } from "../../../scripts/expose-tvm.js";

const tests = fileURLToPath(new URL("..", import.meta.url));
export const root = join(tests, "..", "..");

const withSlashes = (path) => path.split(sep).join("/");

/** The test files that Node can run, by the folders on their paths: those for it alone, and those that browsers run too. */
export const NODE_PARTS = {
  own: (folders) => folders.includes("node"),
  shared: (folders) => !folders.includes("node"),
};

/** Source text of a function that loads every test file of the part but those in the other host's folder. */
function loader(otherHost, isInPart = () => true) {
  const imports = readdirSync(tests, { recursive: true })
    .map(withSlashes)
    .filter((file) => file.endsWith(".test.js") && !file.split("/").includes(otherHost))
    .filter((file) => isInPart(file.split("/")))
    .sort()
    .map((file) => `await import(${JSON.stringify(`./${file}`)});`);
  return `async () => { ${imports.join(" ")} }`;
}

export async function bundleForNode(outfile, grep, part) {
  const contents = `
    import { main } from "./harness/node.js";
    await main(${loader("browser", NODE_PARTS[part])}, ${JSON.stringify(grep)});`;
  await build({
    stdin: { contents, resolveDir: tests },
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    sourcemap: "inline",
    sourcesContent: false,
    external: ["webgpu", "sluice-gpu", "ws"],
    plugins: [exposeTvm],
    // Mocha is CommonJS, and requires Node's own modules.
    banner: {
      js: `const require = (await import("node:module")).createRequire(import.meta.url);`,
    },
    logLevel: "error",
  });
}

/** Points the public name at the served file, since an import map does not reach into workers. */
const packageByUrl = {
  name: "package-by-url",
  setup(builder) {
    builder.onResolve({ filter: /^sluice-gpu(\/|$)/ }, async ({ path, kind, pluginData }) => {
      if (pluginData) return undefined;
      const found = await builder.resolve(path, { kind, resolveDir: root, pluginData: true });
      if (found.errors.length > 0) return { errors: found.errors };
      return { path: `/${withSlashes(relative(root, found.path))}`, external: true };
    });
  },
};

/** The scripts that the server holds in memory, by URL path. The page also asks for "/settings.js". */
export async function bundleForBrowser() {
  const bundle = async (input) => {
    const options = {
      bundle: true,
      format: "esm",
      write: false,
      plugins: [packageByUrl, exposeTvm],
      external: ["/settings.js", ...tvmNodeModules],
    };
    return (await build({ ...input, ...options, logLevel: "error" })).outputFiles[0].text;
  };
  const fromText = (contents) => bundle({ stdin: { contents, resolveDir: tests } });
  const scripts = new Map();
  scripts.set("/package.js", await fromText(`export * from "sluice-gpu";`));
  scripts.set(
    "/suite.js",
    await fromText(`
      import { main } from "./harness/page.js";
      import settings from "/settings.js";
      main(${loader("node")}, settings);`),
  );
  const fixtures = join(tests, "browser", "fixtures");
  for (const file of readdirSync(fixtures)) {
    const entryPoints = [join(fixtures, file)];
    scripts.set(`/fixtures/${basename(file)}`, await bundle({ entryPoints }));
  }
  return scripts;
}

/** A program for Node that holds those scripts, and runs them in Chromium. */
export async function bundleWithBrowser(outfile) {
  const contents = `
    import { main } from "./harness/packed.js";
    await main(${JSON.stringify([...(await bundleForBrowser())])});`;
  const options = { bundle: true, format: "esm", platform: "node", external: ["playwright-core"] };
  await build({ stdin: { contents, resolveDir: tests }, outfile, ...options, logLevel: "error" });
}
