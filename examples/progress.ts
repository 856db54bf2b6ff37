// Words for how far a job has come.

/** "12.5 of 90.9 MB", or "3 of 40 lines". */
export function describeProgress(done: number, total: number, unit: "bytes" | "lines"): string {
  const amounts = total > 0 ? [done, total] : [done];
  if (unit === "lines") return `${amounts.join(" of ")} lines`;
  return `${amounts.map((bytes) => (bytes / 1e6).toFixed(1)).join(" of ")} MB`;
}
