// The kinds of target that a row can set for Sluice.
import type { RowResult, Score, Target } from "./types.js";

function versus(row: RowResult, contender: string): Score | undefined {
  return row.scores.find((score) => score.contender === contender);
}

export function fasterThanTvm(times: number): Target {
  return {
    goal: `at least ${times}× TVM's speed`,
    judge(ours, row) {
      const tvm = versus(row, "tvm");
      return tvm && ratio(tvm.medianMs / ours.medianMs, (found) => found >= times);
    },
  };
}

export function nearFloor(times: number): Target {
  return {
    goal: `at most ${times}× the floor's time`,
    judge(ours, row) {
      const floor = versus(row, "floor");
      if (!floor) return undefined;
      const verdict = ratio(ours.medianMs / floor.medianMs, (found) => found <= times);
      // We make the floor's calls and more, so a floor far behind us was disturbed, and proves nothing.
      const disturbed = floor.medianMs > ours.medianMs * 1.25;
      return disturbed
        ? { found: `${verdict.found}: the floor was disturbed; run again`, pass: false }
        : verdict;
    },
  };
}

/** Compares the time per item with our own on a smaller row. */
export function nearLinear(smallerRow: string, times: number): Target {
  return {
    goal: `at most ${times}× the time each of ${smallerRow}`,
    judge(ours, row, all) {
      const smaller = all.find(({ id }) => id === smallerRow);
      const base = smaller?.scores.find(
        (s) => s.contender === ours.contender && s.maxBatch === ours.maxBatch,
      );
      if (!smaller || !base) return undefined;
      return ratio(ours.medianMs / row.size / (base.medianMs / smaller.size), (found) => found <= times);
    },
  };
}

export function unchanged(gauge: string): Target {
  return {
    goal: `${gauge} unchanged`,
    judge({ gauges }) {
      const [first, last] = [gauges[0][gauge], gauges[gauges.length - 1][gauge]];
      return { found: levels(first, last), pass: last === first };
    },
  };
}

/** A leak doubles its peak from the first half of a run to the second. A bounded cache only wobbles. */
export function flat(gauge: string): Target {
  return {
    goal: `${gauge}: second half's peak within 10% of the first's`,
    judge({ gauges }) {
      const all = gauges.map((sample) => sample[gauge]);
      const middle = all.length >> 1;
      const [early, late] = [Math.max(...all.slice(0, middle)), Math.max(...all.slice(middle))];
      // A gauge that never moves off zero is not connected to anything.
      return { found: levels(early, late), pass: early > 0 && late <= early * 1.1 };
    },
  };
}

function ratio(found: number, passes: (found: number) => boolean) {
  return { found: `${found.toFixed(2)}×`, pass: passes(found) };
}

function levels(before: number, after: number): string {
  return `${before.toLocaleString("en")} → ${after.toLocaleString("en")}`;
}
