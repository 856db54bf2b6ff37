// PackedMatrix: quantised weights on the GPU.

import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import { Tensor } from "./tensor.js";

/** Quantised weights, which stay packed on the GPU. `linear` and `take` read them in place. */
export class PackedMatrix extends Handle {
  static {
    publish(this.prototype, "PackedMatrix");
  }

  /** @internal */
  constructor(home: Home, id: number) {
    const [format, , ...shape] = home.core.packedFacts(id);
    super(home, id, `${format} [${shape.join(", ")}]`);
  }

  /** `[out, in]`. A file may hold a stack of matrices, which has more axes before those. */
  get shape(): number[] {
    return this.$home.core.packedFacts(this.$id).slice(2);
  }

  /** Its format's name in GGUF, such as `"Q4_K"`. */
  get format(): string {
    return this.$home.core.packedFacts(this.$id)[0];
  }

  /** The bytes of its blocks, which are as many as in a file. */
  get byteLength(): number {
    return this.$home.core.packedFacts(this.$id)[1];
  }

  /** The rows that integers name, as float32. Negative ones count from the end, and those out of range give NaN. */
  take(rows: Tensor): Tensor {
    return new Tensor(this.$home, this.$home.core.packedRows(this.$id, false, rows));
  }

  /** All its weights, as float32. */
  unpack(): Tensor {
    return new Tensor(this.$home, this.$home.core.packedRows(this.$id, true, undefined));
  }
}
