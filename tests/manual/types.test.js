// Under `strict`, the types take what works when it runs, and refuse what they can tell would throw.
import assert from "node:assert/strict";
import { join } from "node:path";
import ts from "typescript";
import { root } from "../../scripts/process.js";

const PRELUDE = `import type { DeviceBuffer, DeviceTexture, Kernel, Operand, Tensor, WebGpuContext } from "sluice-gpu";
declare const gpu: WebGpuContext, x: Tensor, buffer: DeviceBuffer, anything: any, flag: boolean;
declare const kernel: Kernel;
interface Step { data: DeviceBuffer; dt: number; mask?: Tensor }
interface Wrong { dt: string }
declare const step: Step, wrong: Wrong, texture: DeviceTexture, video: HTMLVideoElement;
const stepper = await gpu.kernel<Step>(""), bound = stepper.bind({ dt: 1 });`;

const LEGAL = [
  "const item: number = await gpu.scope(() => x.sum().item());",
  "const floats: Float32Array = await gpu.scope(() => buffer.read(Float32Array));",
  "const perhaps: number | undefined = await gpu.scope(() => (flag ? x.item() : undefined));",
  "const pair: [Tensor, number] = gpu.scope(() => [gpu.keep(x), 1]);",
  "const tidy = <T>(body: () => T): T => gpu.scope(body);",
  "gpu.scope<Tensor>(() => gpu.scope(() => x)).shape;",
  "gpu.scope(() => anything).whatever; gpu.scope(() => {}); gpu.scope(() => ({ then: 1 }));",
  "let pending = x.item(); pending = Promise.resolve(1);",
  'const labelled: Tensor = gpu.label("a", () => x);',
  "kernel.run(step, 1); kernel.dispatch(step, [1, 2]); kernel.bind(step); kernel.bind();",
  "kernel.run({ data: { buffer: x, size: 4 }, params: { dt: 1 } }, 1);",
  'await gpu.kernel("", { constants: { on: true, size: 4 } });',
  "kernel.dispatch({}, { indirect: x }); kernel.bind().dispatch({ indirect: x, offset: 4 });",
  "const operand: Operand = flag ? x : 1; x.add(operand);",
  "const typed: Float32Array<ArrayBuffer> = await x.data(Float32Array);",
  "const text: string = await gpu.scope(() => x.format());",
  'kernel.run({ src: { texture, mipLevel: 1 }, frame: video, how: { filter: "linear" } }, texture.size);',
  "stepper.run({ data: buffer, dt: 1 }, { count: x }); stepper.dispatch(step, 1);",
  'bound.set("dt", 2); bound.set("data", buffer); bound.set("dt.x", 1); bound.run({ count: buffer });',
  "const named: Kernel<Step> = stepper; kernel.bind().set(`${flag}`, 1);",
  "const into: [DeviceTexture, Tensor] = [gpu.fromPixels(video, { into: texture }), gpu.tensor(texture)];",
  'const { type } = kernel.bindings[0]; if (type.kind === "struct") type.members[0].type.size;',
];
const REFUSED = [
  "gpu.scope(async () => x);",
  "gpu.scope(async () => {});",
  "gpu.scope(async () => x.item());",
  "gpu.scope(() => x.item().then(Math.abs));",
  "gpu.scope(() => (flag ? gpu.sync() : 1));",
  'gpu.label("a", async () => x);',
  "kernel.run(wrong, 1);",
  'kernel.run({ dt: "1" }, 1);',
  "kernel.run(1, 1);",
  "x.data(Float64Array);",
  "stepper.run({ data: buffer, dt: 1, dtt: 1 }, 1);",
  "stepper.run({ data: buffer }, 1);",
  "stepper.dispatch({ data: texture, dt: 1 }, 1);",
  "stepper.bind({ date: buffer });",
  'bound.set("td", 1);',
  'bound.set("dt", buffer);',
  'gpu.texture({ size: [1, 1], format: "rgba8" });',
];

describe("the types", () => {
  it("take what is legal, and refuse the rest", () => {
    const [path, lines] = [join(root, "types-test.ts"), [...PRELUDE.split("\n"), ...LEGAL, ...REFUSED]];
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
