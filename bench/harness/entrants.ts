// Turns the chosen contenders into entrants, with one for each `maxBatch` of Sluice's sweep.
import type { Contenders, Entrant } from "./types.js";

export function entrantsOf(
  contenders: Contenders<unknown>,
  chosen: string[],
  maxBatches: (number | undefined)[] = [undefined],
): Entrant[] {
  return chosen.flatMap((contender) => {
    const { title, role, needsNode } = contenders[contender];
    return (role === "ours" ? maxBatches : [undefined]).map((maxBatch) => ({
      contender,
      title: qualified(title, { maxBatch }),
      role,
      needsNode,
      maxBatch,
    }));
  });
}

export function qualified(name: string, { maxBatch }: Pick<Entrant, "maxBatch">): string {
  return maxBatch === undefined ? name : `${name}, maxBatch ${maxBatch}`;
}
