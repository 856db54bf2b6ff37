// A user's module that needs the types of `sluice-gpu/python`.
import { installPython, TensorBridge } from "sluice-gpu/python";

export async function total(
  ...[pyodide, gpu]: Parameters<typeof installPython>
): Promise<number | undefined> {
  await installPython(pyodide, gpu);
  const bridge = new TensorBridge(gpu);
  const one = bridge.allocate([1], [1], "int32");
  return (await bridge.read(bridge.add(one, one)))[0];
}
