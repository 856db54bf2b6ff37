// Compiling a kernel for a caller that cannot wait.

import type { WebGpuContext } from "../context.js";
import { Kernel } from "../kernel.js";

/** What only the browser can find wrong with the WGSL is reported by the next `sync()`. @internal */
export function compileNow({ $home }: WebGpuContext, wgsl: string, entryPoint: string): Kernel {
  return new Kernel($home, $home.core.kernelNow(wgsl, entryPoint));
}
