// The result of a profile.

/** Where the GPU's time went. */
export interface Profile {
  /** False when the device could not time the work, which ran all the same. */
  available: boolean;
  /** By kernel label, slowest first. */
  entries: { label: string; calls: number; ms: number }[];
  /** The sum of the entries, in milliseconds. */
  totalMs: number;
  /** Dispatches whose timestamps were unusable, and are in no entry. */
  dropped: number;
  /** The entries as a table. */
  toString(): string;
  /** Every dispatch, as JSON for Perfetto or `chrome://tracing`. */
  toChromeTrace(): object;
}

/** @internal */
export function toProfile({ table, trace, ...figures }: Profile & { table: string; trace: object }): Profile {
  return Object.assign(
    Object.create({ toString: () => table, toChromeTrace: () => structuredClone(trace) }),
    figures,
  );
}
