// Tensor: an array on the GPU.

import { DeviceBuffer } from "./buffer.js";
import { Handle, type Home } from "./handle.js";
import { defineOperations } from "./operate.js";
import { TENSOR_OPERATIONS, type TensorOperations } from "./operations.js";
import { PackedMatrix } from "./packed.js";
import { print } from "./print.js";
import { publish } from "./public.js";
import type { DType, NestedArray, Read, TensorArray, TensorData, TypedArrayClass } from "./types.js";

export interface Tensor extends TensorOperations {}

/**
 * An array on the GPU, with NumPy's rules for shapes and PyTorch's for the network operations. No
 * operation changes its operands, and every result behaves as a copy taken at the call.
 */
export class Tensor extends Handle {
  #buffer: DeviceBuffer | undefined;

  static {
    defineOperations(this.prototype, TENSOR_OPERATIONS, this);
    publish(this.prototype, "Tensor");
  }

  /** @internal */
  constructor(home: Home, id: number) {
    super(home, id, home.aboutTensor(id));
  }

  /** The size of each axis. A scalar has `[]`. */
  get shape(): number[] {
    return this.$home.core.tensorShape(this.$id);
  }

  /** How many axes it has. */
  get ndim(): number {
    return this.shape.length;
  }

  /** The type of its elements. */
  get dtype(): DType {
    return this.$home.core.tensorDtype(this.$id);
  }

  /** How many elements it has. */
  get size(): number {
    return this.$home.core.tensorSize(this.$id);
  }

  /** Its own storage, computed and contiguous. It stays the same, and is disposed with the tensor. */
  get buffer(): DeviceBuffer {
    const id = this.$home.core.tensorBuffer(this.$id);
    return this.#buffer?.$id === id ? this.#buffer : (this.#buffer = new DeviceBuffer(this.$home, id));
  }

  /** Its elements. Half types arrive as a `Float32Array`, and bool as a `Uint8Array`. For int8, use `data(Int8Array)`. */
  data(): Promise<TensorArray> & Read;
  /** The same, typed. It throws if the elements arrive as another class. */
  data<T extends TensorArray | Int8Array>(Type: TypedArrayClass<T>): Promise<T> & Read;
  data(Type?: unknown): Promise<TensorArray | Int8Array> & Read {
    return this.$home.core.tensorRead(this.$id, false, false, Type);
  }

  /** Its elements as NumPy prints them. Of over 1,000, it reads and shows only the ends of long axes. */
  format(): Promise<string> & Read {
    const { shape, dtype } = this;
    const printed = (elements: Iterable<number>, shown: number[]) => print(elements, shown, shape, dtype);
    return this.$home.core.tensorFormat(this.$id, printed);
  }

  /** Its elements as nested arrays, or a number for shape `[]`. */
  array(): Promise<NestedArray<number>> & Read {
    return this.$home.core.tensorRead(this.$id, true, false, undefined);
  }

  /** Its only element. */
  item(): Promise<number> & Read {
    return this.$home.core.tensorRead(this.$id, true, true, undefined);
  }

  /** For each axis, the int32 indices of the elements that are not zero, in order. It reads how many they are. */
  nonzero(): Promise<Tensor[]> {
    return this.$home.core
      .tensorNonzero(this.$id)
      .then((ids: number[]) => ids.map((id) => new Tensor(this.$home, id)));
  }

  /** Packs a matrix whose rows are a multiple of 32 long, at 4.5 or 8.5 bits a weight. It rounds as llama.cpp does. */
  quantize(format: "Q4_0" | "Q8_0"): PackedMatrix {
    return new PackedMatrix(this.$home, this.$home.core.tensorPack(this.$id, false, format, undefined));
  }

  /** Packs uint8 `[n, k / 2]`, low nibble first, with `[n, k / 32]` scales and zeros, which default to 8. @internal */
  $packNibbles(scales: Tensor, zeros?: Tensor): PackedMatrix {
    return new PackedMatrix(this.$home, this.$home.core.tensorPack(this.$id, true, scales, zeros));
  }

  /** Adds to the batch now what fusion has put off. */
  realize(): this {
    this.$home.core.tensorRealize(this.$id);
    return this;
  }

  /** Replaces its elements, in place, with data that is flat or of its shape. */
  write(data: TensorData): void {
    this.$home.core.tensorWrite(this.$id, data);
  }
}
