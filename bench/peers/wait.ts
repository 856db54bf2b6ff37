// Waits for a peer's queue as quickly as Sluice waits for its own.

/** Firefox notices finished work only every 100 ms, or at a submit, and that would be all that a row measured. */
export async function finished(queue: GPUQueue): Promise<void> {
  const done = queue.onSubmittedWorkDone();
  if (!navigator.userAgent.includes("Firefox/")) return done;
  queue.submit([]);
  const nudges = setInterval(() => queue.submit([]), 1);
  await done.finally(() => clearInterval(nudges));
}
