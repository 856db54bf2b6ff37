// The kinds of target that a time-boxed row can set for Sluice.
import { bestPeer } from "./scores.js";
import type { Target } from "./types.js";

export function timesBestPeer(times: number): Target {
  return {
    goal: times === 1 ? "ahead of every peer" : `${times}× the best peer`,
    judge(ours, row) {
      const peer = bestPeer(row);
      return peer && atLeast(peer.ms / ours.ms, times);
    },
  };
}

/** A share of a yardstick's rate on the row that is named, which must be in the same unit. */
export function shareOf(share: number, title: string, needs: Target["needs"]): Target {
  return {
    goal: `${share * 100}% of ${title}`,
    needs,
    judge: (ours, _, needed) => needed && atLeast(ours.figure / needed.figure, share),
  };
}

function atLeast(ratio: number, least: number) {
  return { ratio, pass: ratio >= least };
}
