// Holds back a device's promises, so that tests can count waits and fix their order.

import { afterTest } from "./cleanup.js";
import { deferred, turn, watch } from "./promises.js";

const WAITS = ["mapAsync", "onSubmittedWorkDone"];

export class Gate {
  held = [];
  #spy;
  #unhooks;

  constructor(spy, names = WAITS) {
    this.#spy = spy;
    this.#unhooks = names.map((name) =>
      spy.hook(name, (proceed) => {
        const { promise, resolve } = deferred();
        const real = proceed();
        this.held.push({ name, release: resolve, arrived: Promise.allSettled([real]) });
        return promise.then(() => real);
      }),
    );
    afterTest(() => this.open());
  }

  /** Resolves when the GPU is idle and all that the gate does not hold has had time to settle. */
  async quiet() {
    await turn();
    const { queue } = this.#spy.device;
    await Object.getPrototypeOf(queue).onSubmittedWorkDone.call(queue);
    await Promise.all(this.held.map(({ arrived }) => arrived));
    await turn();
    await turn();
  }

  /** Lets through what is held now, or those entries of it that are given. */
  release(entries = this.held) {
    this.held = this.held.filter((entry) => !entries.includes(entry));
    for (const { release } of entries) release();
  }

  /** Holds nothing new from now on. */
  stopHolding() {
    for (const unhook of this.#unhooks) unhook();
  }

  open() {
    this.stopHolding();
    this.release();
  }
}

/** How many times in a row the GPU has to answer before the promise that `start` returns settles. */
export async function countWaits(spy, start) {
  const gate = new Gate(spy);
  const promise = start();
  const state = watch(promise);
  let waits = 0;
  for (await gate.quiet(); !state.settled; await gate.quiet()) {
    if (gate.held.length > 0) waits += 1;
    gate.release();
  }
  gate.open();
  return { waits, result: await promise };
}
