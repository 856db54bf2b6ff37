// Writes numbers as the pages show them.

/** With commas between the thousands. */
export const count = (amount: number): string => amount.toLocaleString("en");
