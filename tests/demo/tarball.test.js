// Installs what `npm pack` makes into an empty project, and uses it from there as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import ts from "typescript";
import { launchChromium, openFolder } from "../../scripts/browser.js";
import { npmBin, root, run } from "../../scripts/process.js";

/** What a visitor downloads: the wasm, and the JS as a bundler minifies it, both gzipped. */
const BUDGET_BYTES = 250_000;

const TRIPLED = { numbers: [3, 6, 9], refusal: "invalid-argument" };

describe("the packed tarball", () => {
  let project, installed, files, browser;

  const consumer = (options, names = ["triple.ts"]) => {
    const paths = names.map((name) => join(project, name));
    return ts.createProgram(paths, { strict: true, types: [], target: ts.ScriptTarget.ES2022, ...options });
  };
  const NODE_NEXT = { module: ts.ModuleKind.NodeNext, lib: ["lib.es2022.d.ts"] };
  const BUNDLER = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler };

  before(async () => {
    project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sluice-user-")));
    installed = join(project, "node_modules/sluice-gpu");
    const report = execFileSync("npm", ["pack", "--json", "--pack-destination", project], { cwd: root });
    const [tarball] = Object.values(JSON.parse(report));
    files = tarball.files.map(({ path }) => path);

    // Unpacked by hand, with only the declared dependencies beside it, so that the test needs no network.
    fs.mkdirSync(installed, { recursive: true });
    execFileSync("tar", ["-xzf", join(project, tarball.filename), "-C", installed, "--strip-components=1"]);
    const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync(join(installed, "package.json")));
    for (const name of Object.keys({ ...dependencies, ...peerDependencies })) {
      fs.mkdirSync(join(project, "node_modules", name, ".."), { recursive: true });
      fs.symlinkSync(join(root, "node_modules", name), join(project, "node_modules", name));
    }

    fs.writeFileSync(join(project, "package.json"), '{ "type": "module" }');
    for (const name of ["triple.ts", "python.ts", "tvm.ts"])
      fs.copyFileSync(new URL(`consumer/${name}`, import.meta.url), join(project, name));
    buildSync({ entryPoints: [join(project, "triple.ts")], outdir: project });
    browser = await launchChromium();
  });

  after(async () => {
    await browser?.close();
    fs.rmSync(project, { recursive: true, force: true });
  });

  it("holds the build, the README and the licences, and nothing else", () => {
    const loose = files.filter((path) => !/^(dist|pkg)\//.test(path));
    assert.deepEqual(loose.sort(), ["LICENSE-APACHE", "LICENSE-MIT", "README.md", "package.json"]);
  });

  it("works in Node, which then exits by itself", () => {
    const program = 'import { triple } from "./triple.js"; console.log(JSON.stringify(await triple()));';
    const options = { cwd: project, input: program, timeout: 60_000 };
    assert.deepEqual(JSON.parse(execFileSync(process.execPath, ["--input-type=module"], options)), TRIPLED);
  });

  it("works in a page, through webpack with no configuration and no warning about its code", async () => {
    fs.writeFileSync(
      join(project, "page.js"),
      'import { triple } from "./triple.js"; window.result = triple();',
    );
    // webpack's hint about large files goes by their size before gzip. The budget has its own test.
    const flags = [
      "--mode",
      "production",
      "--stats",
      "errors-warnings",
      "--fail-on-warnings",
      "--no-performance",
    ];
    await run(npmBin("webpack"), ["./page.js", ...flags], { cwd: project });
    fs.writeFileSync(join(project, "dist/index.html"), '<script src="main.js"></script>');
    const page = await openFolder(browser, join(project, "dist"));
    assert.deepEqual(await page.evaluate(() => window.result), TRIPLED);
  });

  it("works unbundled, from a plain module script and from a worker", async () => {
    const byPath = fs
      .readFileSync(join(project, "triple.js"), "utf8")
      .replace('"sluice-gpu"', '"./node_modules/sluice-gpu/dist/index.js"');
    fs.writeFileSync(join(project, "plain.js"), `${byPath} globalThis.result = triple();`);
    fs.writeFileSync(join(project, "worker.js"), `${byPath} triple().catch(String).then(postMessage);`);
    fs.writeFileSync(join(project, "plain.html"), '<script type="module" src="plain.js"></script>');
    const page = await openFolder(browser, project);
    await page.goto(new URL("plain.html", page.url()).href);
    assert.deepEqual(await page.evaluate(() => window.result), TRIPLED);
    const fromWorker = () =>
      new Promise((resolve, reject) => {
        const worker = new Worker("worker.js", { type: "module" });
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = () => reject(new Error("the worker did not load"));
      });
    assert.deepEqual(await page.evaluate(fromWorker), TRIPLED);
  });

  it("finds its wasm when its scripts are moved, as Vite's dev server moves them", async () => {
    const outdir = join(project, "node_modules/.vite/deps");
    buildSync({ entryPoints: [join(project, "triple.js")], bundle: true, format: "esm", outdir });
    const page = await openFolder(browser, project);
    const program = 'import("/node_modules/.vite/deps/triple.js").then(({ triple }) => triple())';
    assert.deepEqual(await page.evaluate(program), TRIPLED);
  });

  for (const [name, options] of Object.entries({ Node: NODE_NEXT, "a bundler": BUNDLER })) {
    it(`has types that compile strictly for ${name}, with nothing else set up`, () => {
      const faults = ts.getPreEmitDiagnostics(consumer(options));
      assert.equal(ts.formatDiagnostics(faults, ts.createCompilerHost({})), "");
    });
  }

  it("has no `any` in the declarations that a user's compiler reaches", () => {
    const sources = consumer(BUNDLER, ["triple.ts", "python.ts", "tvm.ts"]).getSourceFiles();
    const ours = sources.filter(({ fileName }) => fileName.startsWith(installed));
    assert.ok(ours.some(({ text }) => text.includes("class WebGpuContext")));
    const found = [];
    for (const source of ours) {
      const visit = (node) => {
        if (node.kind === ts.SyntaxKind.AnyKeyword) {
          const { line } = source.getLineAndCharacterOfPosition(node.end);
          found.push(`${source.fileName.slice(installed.length + 1)}:${line + 1}`);
        }
        ts.forEachChild(node, visit);
      };
      visit(source);
    }
    assert.deepEqual(found, []);
  });

  for (const name of ["python", "tvm"]) {
    it(`has types for sluice-gpu/${name} that compile strictly by themselves`, () => {
      const faults = ts.getPreEmitDiagnostics(consumer(NODE_NEXT, [`${name}.ts`]));
      assert.equal(ts.formatDiagnostics(faults, ts.createCompilerHost({})), "");
    });

    it(`gives sluice-gpu/${name} only to those who import it`, () => {
      const reaches = (entry) => {
        const stdin = { contents: `export * from "${entry}";`, resolveDir: project };
        const { metafile } = buildSync({ stdin, bundle: true, format: "esm", write: false, metafile: true });
        return Object.keys(metafile.inputs).some((path) => path.includes(`dist/${name}/`));
      };
      assert.deepEqual(["sluice-gpu", `sluice-gpu/${name}`].map(reaches), [false, true]);
    });
  }

  it("has no path of the machine that built it in its wasm", () => {
    const wasm = fs.readFileSync(join(installed, "pkg/sluice_bg.wasm"), "latin1");
    assert.equal(wasm.match(/[\w./-]+\/\w+\.rs\0/g), null);
  });

  it(`is at most ${BUDGET_BYTES / 1000} KB of wasm and JS, gzipped`, () => {
    const stdin = { contents: 'export * from "sluice-gpu";', resolveDir: project };
    const { outputFiles } = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false });
    const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;
    const js = gzipped(outputFiles[0].contents);
    const wasm = gzipped(fs.readFileSync(join(installed, "pkg/sluice_bg.wasm")));
    console.log(`      wasm ${wasm} + JS ${js} = ${wasm + js} bytes`);
    assert.ok(wasm + js <= BUDGET_BYTES, `${wasm + js} bytes is over the budget of ${BUDGET_BYTES}`);
  });
});
