// The types refuse the bodies that `scope` refuses when it runs, and no others.
import assert from "node:assert/strict";
import { join } from "node:path";
import ts from "typescript";
import { root } from "../../scripts/process.js";

const PRELUDE = `import type { DeviceBuffer, Tensor, WebGpuContext } from "sluice-gpu";
declare const gpu: WebGpuContext, x: Tensor, buffer: DeviceBuffer, anything: any, flag: boolean;`;

const LEGAL = [
  "const item: number = await gpu.scope(() => x.sum().item());",
  "const floats: Float32Array = await gpu.scope(() => buffer.read(Float32Array));",
  "const perhaps: number | undefined = await gpu.scope(() => (flag ? x.item() : undefined));",
  "const pair: [Tensor, number] = gpu.scope(() => [gpu.keep(x), 1]);",
  "const tidy = <T>(body: () => T): T => gpu.scope(body);",
  "gpu.scope<Tensor>(() => gpu.scope(() => x)).shape;",
  "gpu.scope(() => anything).whatever; gpu.scope(() => {}); gpu.scope(() => ({ then: 1 }));",
  "let pending = x.item(); pending = Promise.resolve(1);",
];
const REFUSED = [
  "gpu.scope(async () => x);",
  "gpu.scope(async () => {});",
  "gpu.scope(async () => x.item());",
  "gpu.scope(() => x.item().then(Math.abs));",
  "gpu.scope(() => (flag ? gpu.sync() : 1));",
];

describe("the types of scope", () => {
  it("take a read and generic code, and refuse any other promise", () => {
    const [path, lines] = [join(root, "scope-types.ts"), [...PRELUDE.split("\n"), ...LEGAL, ...REFUSED]];
    const options = {
      strict: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.NodeNext,
      types: [],
    };
    const host = ts.createCompilerHost(options);
    host.readFile = (name) => (name === path ? lines.join("\n") : ts.sys.readFile(name));
    const program = ts.createProgram([path], options, host);
    const file = program.getSourceFile(path);
    const faults = program.getSemanticDiagnostics(file).map(({ start }) => start);
    assert.deepEqual(
      faults.map((at) => lines[file.getLineAndCharacterOfPosition(at).line]),
      REFUSED,
    );
  });
});
