// The types of arguments and results.

import type { Tensor } from "../tensor.js";
import type { ContextOptions, DType, LoadOptions, LoadSource, TensorData } from "../types.js";

/** The options of `loadOnnx`. */
export interface OnnxOptions extends Omit<LoadOptions, "filter"> {
  /** The files of external data, by the locations that the model names. Any other is sought beside the model. */
  externalData?: Record<string, LoadSource>;
  /** Where the importer's wasm comes from, if not from the package. Only the first load reads it. */
  wasm?: ContextOptions["wasm"];
}

/** An input or an output of a model. */
export interface OnnxPort {
  /** Its key in the feeds or in the results. */
  readonly name: string;
  /** That of its tensor: int64 is int32, and float64 is float32. */
  readonly dtype: DType;
  /** A free size is its name, or `"?"` if it has none. Undefined if the model does not even give the rank. */
  readonly shape: readonly (number | string)[] | undefined;
  /** Its type in the file, such as `"int64"`. It is not enumerable. */
  readonly onnxType: string;
}

/** A tensor, or data on the host with its shape, which is converted to the input's dtype. */
export type OnnxFeed = Tensor | { data: TensorData; shape?: readonly number[] };
