// Chooses where a contender's session runs: in Node, or in Chromium.
import { chromiumPage } from "./chromium.js";
import { nodeProcess } from "./process.js";
import type { Launch, Methods, Remote } from "./remote.js";
import type { Machine, Options } from "./types.js";

export function launchOf(suite: string, patienceMs: number, options: Options, { env }: Machine): Launch {
  const { dawnFlags, chromium: onGpu, software } = options;
  return { suite, patienceMs, env, dawnFlags, onGpu, software };
}

/** With `--chromium`, in Chromium, unless the work needs Node. */
export function spawn<Session extends Methods<Session>>(launch: Launch, needsNode = false): Remote<Session> {
  return launch.onGpu && !needsNode ? chromiumPage(launch) : nodeProcess(launch);
}
