// In a contender's page: opens a session on the browser's WebGPU, and answers the driver's calls to it.
import { createSession } from "../timebox/session.js";
import { describeAdapter } from "./adapter.js";
import { answer, type Request } from "./remote.js";
import type { Adapter } from "./types.js";

export interface Browser {
  adapter: Adapter;
  features: string[];
  /** The step of `performance.now()`. */
  tickMs: number;
}

const { gpu } = navigator;

const sessions: Record<string, () => Promise<object>> = {
  runtime: async () => (await import("../runtime/session.js")).createSession(gpu),
  tensor: async () => createSession(gpu, (await import("../tensor/suite.js")).tensorSuite),
  sweep: async () => createSession(gpu, (await import("../sweep/suite.js")).sweepSuite),
  training: async () => createSession(gpu, (await import("../training/suite.js")).trainingSuite),
  llm: async () => (await import("../llm/session.js")).createSession(gpu),
  onnx: async () => createSession(gpu, (await import("../onnx/suite.js")).onnxSuite),
  models: async () => (await import("../models/session.js")).createSession(gpu),
};
let session: object | undefined;

export async function ask(suite: string, request: string): Promise<string> {
  session ??= await sessions[suite]();
  return JSON.stringify(await answer(session, JSON.parse(request) as Request));
}

function tick(): number {
  const start = performance.now();
  for (let now = start; ; now = performance.now()) if (now > start) return now - start;
}

export async function describeBrowser(): Promise<Browser> {
  if (!crossOriginIsolated) throw new Error("The page is not cross-origin isolated, so its clock is coarse.");
  const adapter = await describeAdapter(gpu);
  const features = [...(await gpu.requestAdapter())!.features].filter((name) =>
    /f16|subgroup|timestamp/.test(name),
  );
  return { adapter, features: features.sort(), tickMs: Math.min(...Array.from({ length: 10 }, tick)) };
}
