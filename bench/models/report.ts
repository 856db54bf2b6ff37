// Turns the models suite's results into Markdown: profiles, every way, the best figures, the targets and failures.
import { qualified } from "../harness/entrants.js";
import {
  adapterNote,
  digits,
  failureNotes,
  noFigure,
  table,
  targetsTable,
  type Verdict,
} from "../harness/markdown.js";
import { fastest } from "../harness/outcomes.js";
import type { Adapter } from "../harness/types.js";
import { MEMORY_TARGET, rows } from "./rows.js";
import type { Job, Memory, RowResult, Success } from "./types.js";

function describe(job: Job): { work: string; unit: string; figure: (success: Success) => number } {
  switch (job.kind) {
    case "embed":
    case "start": {
      const span = job.kind === "embed" ? "ids to embeddings" : "weights to the first result";
      const work = `MiniLM, ${job.ids.length}×${job.ids[0].length} tokens, ${span}`;
      return { work, unit: "ms", figure: ({ medianMs }) => medianMs };
    }
    case "decode": {
      const work = `SmolLM2, decode after ${job.ids.length} tokens`;
      return { work, unit: "tokens/s", figure: ({ medianMs }) => (1000 * job.steps) / medianMs };
    }
    case "chat": {
      const work = "SmolLM2, peak memory in a chat";
      return { work, unit: "MB", figure: ({ output }) => output.memory!.peakBytes / 1e6 };
    }
  }
}

/** For the JSON: with figures in place of ids and outputs. */
export function record({ id, job, entrants, reference }: RowResult) {
  const { work, unit, figure } = describe(job);
  const ways = entrants.flatMap(({ outcomes, ...entrant }) =>
    Object.entries(outcomes).map(([way, outcome]) => {
      if ("error" in outcome) return { ...entrant, way, ...outcome };
      const { output, ...timing } = outcome;
      return { ...entrant, way, ...timing, figure: figure(outcome), memory: output.memory };
    }),
  );
  return { id, work, unit, reference, ways };
}

function memoryVerdict(row: string, { neededBytes, peakBytes, heldBytes }: Memory): Verdict {
  const share = (bytes: number) => `${(bytes / neededBytes).toFixed(2)}×`;
  return {
    row,
    goal: `at most ${MEMORY_TARGET}× the weights and KV cache (${digits(neededBytes / 1e6)} MB)`,
    found: `${share(peakBytes)}; live and pooled, ${share(heldBytes)} (${digits(heldBytes / 1e6)} MB)`,
    pass: peakBytes <= MEMORY_TARGET * neededBytes,
  };
}

export function judge(results: RowResult[]): Verdict[] {
  return results.flatMap(({ id, entrants }) =>
    entrants.flatMap((entrant) => {
      const ours = entrant.role === "ours" && fastest(entrant.outcomes);
      if (!ours) return [];
      const row = qualified(id, entrant);
      if (ours.output.memory) return memoryVerdict(row, ours.output.memory);
      const { targets } = rows.find((other) => other.id === id)!;
      return targets.flatMap(({ goal, contender, times }) => {
        const peer = fastest(entrants.find((other) => other.contender === contender)?.outcomes ?? {});
        if (!peer) return [];
        const ratio = peer.medianMs / ours.medianMs;
        return { row, goal, found: `${ratio.toFixed(2)}×`, pass: ratio >= times };
      });
    }),
  );
}

export function markdown(adapter: Adapter, results: RowResult[]): string {
  const body = results.map(({ id, job, entrants, reference }) => {
    const { work, unit, figure } = describe(job);
    const cells = entrants.map(({ outcomes }) => {
      const success = fastest(outcomes);
      return success ? digits(figure(success)) : noFigure(outcomes);
    });
    const unchecked = job.kind === "chat" ? "" : "**unchecked**";
    return [id, work, unit, ...cells, reference ?? unchecked];
  });

  const [profiles, ways]: [string[], string[][]] = [[], []];
  for (const { id, unit, ways: all } of results.map(record)) {
    for (const each of all) {
      if ("error" in each) continue;
      const who = `${each.title} (${each.way})`;
      ways.push([id, who, `${digits(each.figure)} ${unit}`, String(each.samplesMs.length)]);
      if (each.profile) profiles.push(`${id}, ${who}:\n\n\`\`\`\n${each.profile.trimEnd()}\n\`\`\``);
    }
  }
  return [
    adapterNote(adapter),
    ...profiles,
    table(["Row", "Way", "Figure", "Samples"], ways),
    table(["Row", "Work", "Unit", ...results[0].entrants.map(({ title }) => title), "Checked against"], body),
    targetsTable(judge(results)),
    ...failureNotes(results),
  ].join("\n\n");
}
