// Turns the models suite's results into Markdown: profiles, every way, the best figures and failures.
import { qualified } from "../harness/entrants.js";
import { adapterNote, digits, failureNotes, noFigure, table } from "../harness/markdown.js";
import { fastest } from "../harness/outcomes.js";
import type { Adapter } from "../harness/types.js";
import type { Job, RowResult, Success } from "./types.js";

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

function memoryNotes({ id, entrants }: RowResult): string[] {
  return entrants.flatMap((entrant) => {
    const memory = fastest(entrant.outcomes)?.output.memory;
    if (!memory) return [];
    const [needed, held] = [memory.neededBytes, memory.heldBytes].map((bytes) => digits(bytes / 1e6));
    return `${qualified(id, entrant)}: the weights and KV cache are ${needed} MB. With idle pooled memory, the peak is ${held} MB.`;
  });
}

/** Our speed as a multiple of each other entrant's. */
function speedUps({ entrants }: RowResult): string[] {
  const timesOf = (entrant: RowResult["entrants"][number]) => fastest(entrant.outcomes)?.medianMs ?? [];
  const ours = entrants.filter(({ role }) => role === "ours").flatMap(timesOf);
  return entrants
    .filter(({ role }) => role !== "ours")
    .map(({ outcomes }) => fastest(outcomes))
    .map((theirs) => (theirs ? ours.map((ms) => `${digits(theirs.medianMs / ms)}×`).join(", ") : ""));
}

export function markdown(adapter: Adapter, results: RowResult[]): string {
  const body = results.map((result) => {
    const { id, job, entrants, reference } = result;
    const { work, unit, figure } = describe(job);
    const cells = entrants.map(({ outcomes }) => {
      const success = fastest(outcomes);
      return success ? digits(figure(success)) : noFigure(outcomes);
    });
    const unchecked = job.kind === "chat" ? "" : "**unchecked**";
    return [id, work, unit, ...cells, ...speedUps(result), reference ?? unchecked];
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
  const { entrants } = results[0];
  const versus = entrants.filter(({ role }) => role !== "ours").map(({ title }) => `Speed vs ${title}`);
  return [
    adapterNote(adapter),
    ...profiles,
    table(["Row", "Way", "Figure", "Samples"], ways),
    table(["Row", "Work", "Unit", ...entrants.map(({ title }) => title), ...versus, "Checked against"], body),
    ...results.flatMap(memoryNotes),
    ...failureNotes(results),
  ].join("\n\n");
}
