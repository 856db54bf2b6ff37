// Times this build and another on a suite's rows, in turns, so that a drift in the machine's speed falls on both.
import { failure } from "../harness/outcomes.js";
import { OTHER_PACKAGE } from "../harness/other-package.js";
import { logged } from "../harness/timing.js";
import type { Machine, Options, Suite } from "../harness/types.js";
import { ratios } from "./report.js";
import type { Comparison, Side } from "./types.js";

/** Two processes of one build differ by a few percent, so a row that differs by more than this is run again. */
const ALIKE = 0.025;
const PASSES_IF_UNLIKE = 3;
/** A row's turns go on for this many budgets. */
const BUDGETS = 10;

type Sides = [ours: Side, theirs: Side];

export async function compareBuilds(
  suite: Suite,
  rows: string[],
  options: Options & { against: string; passes?: number },
  machine: Machine,
  save: (measured: object) => void,
): Promise<Comparison[]> {
  const other = { ...machine, env: { ...(machine.env ?? process.env), [OTHER_PACKAGE]: options.against } };
  const sides: Sides = [suite.side(options, machine), suite.side(options, other)];
  const close = () => Promise.all(sides.map((side) => side.close()));
  const isDue = (comparison: Comparison) =>
    options.passes !== undefined ||
    ratios(comparison)
      .slice(0, 1)
      .every((ratio) => Math.abs(ratio - 1) > ALIKE);

  const comparisons: Comparison[] = rows.map((row) => ({ row, passes: [] }));
  for (let pass = 0; pass < (options.passes ?? PASSES_IF_UNLIKE); pass++) {
    for (const comparison of comparisons) {
      if (comparison.error || comparison.passes.length < pass || !isDue(comparison)) continue;
      try {
        const costs = await logged(comparison.row, () => duel(comparison.row, sides, pass, options));
        if (costs) comparison.passes.push(costs);
      } catch (error) {
        comparison.error = failure(error).error;
        await close();
      }
      save({ against: options.against, comparisons });
    }
    await close();
  }
  return comparisons;
}

async function duel(row: string, sides: Sides, pass: number, { budgetMs }: Options) {
  const named = <Value>(side: Side, step: Promise<Value>) =>
    step.catch((error: unknown) => {
      throw new Error(`${side === sides[0] ? "this" : "the other"} build: ${failure(error).error}`);
    });
  // Both end before either's failure is thrown, so that nothing is still starting when the sides are closed.
  const both = async <Value>(step: (side: Side) => Promise<Value>) => {
    const steps = sides.map((side) => named(side, step(side)));
    await Promise.allSettled(steps);
    return Promise.all(steps);
  };

  const [adapter] = await both((side) => side.prepare(row));
  if (!adapter) return undefined;
  const [first, second] = pass % 2 === 0 ? sides : sides.toReversed();
  const deadline = performance.now() + BUDGETS * budgetMs;
  do {
    for (const side of [first, second, second, first]) await named(side, side.turn());
  } while (performance.now() < deadline);
  const [ours, theirs] = await both((side) => side.finish());
  sides[0].compare?.(ours, theirs);
  return {
    adapter,
    ours: { value: ours.value, unit: ours.unit },
    theirs: { value: theirs.value, unit: theirs.unit },
  };
}
