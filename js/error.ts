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
