// Notes in the browser that a kernel's first frame is under way, so that one which never ends is not run at the next visit.

const KEY = "sluice/playground-unfinished";
/** A visitor who leaves sooner than this has not met a hang. */
const PATIENCE_MS = 2000;

/** When the frame that is noted began. */
let since: number | undefined;

/** The editor says so if the browser refuses storage. */
function stored<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

function forget(): void {
  since = undefined;
  stored(() => localStorage.removeItem(KEY));
}

export const hungLastTime = () => stored(() => localStorage.getItem(KEY) !== null);

export function drawFirstFrame(queue: GPUQueue, draw: () => void): void {
  since = performance.now();
  stored(() => localStorage.setItem(KEY, ""));
  try {
    draw();
  } finally {
    queue.onSubmittedWorkDone().then(forget, forget);
  }
}

addEventListener(
  "pagehide",
  () => since !== undefined && performance.now() - since < PATIENCE_MS && forget(),
);
