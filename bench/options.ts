// Reads the benchmark's command line.
import { parseArgs } from "node:util";
import { contenders, rows } from "./registry.js";

const rowIds = rows.map(({ id }) => id);

const USAGE = `Usage: npm run bench -- [row...] [contender...] [option...]

Rows:        ${rowIds.join(" ")}
Contenders:  ${Object.keys(contenders).join(" ")}

  --rounds N         alternating rounds, of three timed runs each (default 7)
  --max-batch A,B,C  run Sluice once with each maxBatch (or set SLUICE_MAX_BATCH)
  --dawn FLAG        pass a flag to Dawn; may be repeated
  --json FILE        where to write every sample
`;

function read(args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      rounds: { type: "string", default: "7" },
      "max-batch": { type: "string" },
      dawn: { type: "string", multiple: true, default: [] },
      json: { type: "string" },
      help: { type: "boolean" },
    },
  });
  const unknown = positionals.find((name) => !rowIds.includes(name) && !Object.hasOwn(contenders, name));
  if (unknown) throw new Error(`"${unknown}" is neither a row nor a contender.`);
  const chosen = (names: string[]) => {
    const named = names.filter((name) => positionals.includes(name));
    return named.length > 0 ? named : names;
  };
  const maxBatches = values["max-batch"] ?? process.env.SLUICE_MAX_BATCH;
  return {
    help: values.help,
    rows: rows.filter(({ id }) => chosen(rowIds).includes(id)),
    contenders: chosen(Object.keys(contenders)),
    rounds: positive(values.rounds),
    maxBatches: maxBatches ? maxBatches.split(",").map(positive) : [undefined],
    dawnFlags: values.dawn,
    json: values.json,
  };
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`"${text}" is not a positive whole number.`);
  return Number(text);
}

/** Ends the process with the usage text if that is asked for or needed. */
export function readOptions(): ReturnType<typeof read> {
  try {
    const options = read(process.argv.slice(2));
    if (!options.help) return options;
    console.log(USAGE);
    process.exit(0);
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}
