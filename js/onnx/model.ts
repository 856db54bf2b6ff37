// OnnxModel: a loaded model.

import { SluiceError } from "../error.js";
import { makeDisposable } from "../handle.js";
import { publish } from "../public.js";
import type { Tensor } from "../tensor.js";
import type { Bridge } from "./bridge.js";
import { takeFeeds } from "./feeds.js";
import { Runner } from "./runner.js";
import type { OnnxFeed, OnnxPort } from "./types.js";

/** @internal */
export interface Description {
  inputs: OnnxPort[];
  outputs: OnnxPort[];
  metadata: Map<string, string>;
}

/** A model with its weights on the GPU. `loadOnnx` makes one. */
export class OnnxModel {
  /** What `run` must be given, in the file's order. Initializers are not among them. */
  readonly inputs: readonly OnnxPort[];
  /** What `run` gives. */
  readonly outputs: readonly OnnxPort[];
  /** The file's `metadata_props`. */
  readonly metadata: ReadonlyMap<string, string>;
  /** @internal */
  readonly $raw = () => this;
  /** Calls `dispose()`, for `using`. */
  declare [Symbol.dispose]: () => void;
  readonly #bridge: Bridge;
  readonly #runner: Runner;

  static {
    makeDisposable(this.prototype);
    publish(this.prototype, "OnnxModel", ["run"]);
  }

  /** @internal */
  constructor(bridge: Bridge, { inputs, outputs, metadata }: Description) {
    this.inputs = Object.freeze(inputs);
    this.outputs = Object.freeze(outputs);
    this.metadata = metadata;
    this.#bridge = bridge;
    this.#runner = new Runner(bridge);
  }

  /**
   * Adds the model's work to the batch, and gives a new tensor for each output, which is yours to dispose of. It takes
   * the feeds as they are at the call, and waits for the GPU only where the model needs a value that is there.
   */
  async run<Named extends { [Name in keyof Named]: OnnxFeed }>(
    feeds: Named,
  ): Promise<Record<string, Tensor>> {
    const [bridge, runner] = [this.#bridge, this.#runner];
    bridge.check();
    bridge.gpu.$home.core.beginRun();
    const { outputs, overflow } = await runner.run(takeFeeds(bridge.gpu, this.inputs, feeds, runner.isBusy));
    try {
      const flag = overflow && (await overflow);
      if (flag) bridge.call((importer) => importer.overflowed(flag));
    } catch (error) {
      outputs.forEach((output) => output.dispose());
      throw error;
    }
    return Object.fromEntries(this.outputs.map(({ name }, at) => [name, outputs[at]]));
  }

  /** Its inputs and outputs by name, as `console.log` shows it. */
  toString(): string {
    const [inputs, outputs] = [this.inputs, this.outputs].map((ports) =>
      ports.map(({ name }) => name).join(", "),
    );
    return `OnnxModel (${inputs}) => (${outputs})${this.#bridge.isEnded ? " (disposed)" : ""}`;
  }

  /** Frees its weights and its recordings. Outputs stay, and a run that still waits is rejected. */
  dispose(): void {
    this.#runner.dispose();
    this.#bridge.end(new SluiceError("disposed", "this OnnxModel was disposed."));
  }
}
