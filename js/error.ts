// The one error class.

/** What kind of thing went wrong. */
export type SluiceErrorCode =
  | "unsupported"
  | "invalid-argument"
  | "out-of-range"
  | "limit"
  | "shader"
  | "format"
  | "disposed"
  | "invalid-state"
  | "out-of-memory"
  | "validation"
  | "device-lost";

/** Every failure of Sluice. The message names the cause, and the limit if there is one. */
export class SluiceError extends Error {
  /** Always `"SluiceError"`. */
  override name = "SluiceError";
  /** The kind of failure. Test this and not the message, whose words may change. */
  readonly code: SluiceErrorCode;
  /** The line of the WGSL source, counted from 1, if the error has a place. */
  declare readonly line?: number;
  /** The column in that line, counted from 1. */
  declare readonly column?: number;

  /** For code that builds on Sluice, and wants to fail as it does. */
  constructor(code: SluiceErrorCode, message: string, line?: number, column?: number) {
    super(message);
    this.code = code;
    if (line !== undefined) Object.assign(this, { line, column });
  }
}

/** @internal */
export function refuse(message: string): never {
  throw new SluiceError("invalid-argument", message);
}

/** Errors from the wasm whose stacks have not been replaced. */
const fromWasm = new WeakSet<object>();

/** What the wasm makes its errors with. @internal */
export function makeError(
  code: SluiceErrorCode,
  message: string,
  line?: number,
  column?: number,
): SluiceError {
  const error = new SluiceError(code, message, line, column);
  fromWasm.add(error);
  return error;
}

/** Whether `makeError` made it, and no user has seen it. @internal */
export function isFresh(error: unknown): error is SluiceError {
  return fromWasm.has(error as object);
}

/**
 * Has the stack of an error from the wasm start at the caller of this. Engines keep about ten frames, and the
 * wasm's would take them all. An error that only passes through, from a user's callback, keeps its own.
 * @internal
 */
export function restack(error: unknown): unknown {
  if (fromWasm.delete(error as object)) Error.captureStackTrace?.(error as object, restack);
  return error;
}
