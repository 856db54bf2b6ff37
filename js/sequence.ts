// Sequence: recorded work, to replay.

import type { DeviceBuffer } from "./buffer.js";
import { Handle } from "./handle.js";
import { publish } from "./public.js";
import type { Tensor } from "./tensor.js";
import type { Bytes } from "./types.js";

/** Work that was recorded once. It keeps alive everything it uses. */
export class Sequence<T = unknown> extends Handle {
  /** What the body returned. Its tensors are refilled by each submit, and disposed with the sequence. */
  declare readonly result: T;

  static {
    publish(this.prototype, "Sequence");
  }

  /** `"idle"` until the first submit, `"submitted"` while any is pending, and then how they ended. */
  get status(): "recording" | "idle" | "submitted" | "complete" | "failed" {
    return this.$home.core.sequenceStatus(this.$id);
  }

  /** While recording: has each submit fill `target` with the bytes of `source` from `offset`. */
  download(source: DeviceBuffer | Tensor, target: Bytes, offset?: number): void {
    this.$home.core.sequenceDownload(this.$id, source, target, offset);
  }

  /** Adds the work to the batch, any number of times, also while an earlier submit is pending. */
  submit(): void {
    this.$home.core.sequenceSubmit(this.$id);
  }

  /** Its class and its status. */
  override toString(): string {
    return this.$home.core.hasObject(this.$id) ? `Sequence ${this.status}` : super.toString();
  }

  /** Settles when every submit so far is done and its downloads have landed. */
  wait(): Promise<void> {
    return this.$home.core.sequenceWait(this.$id);
  }
}
