// `npm run embed`: prints the embeddings of some texts, or ranks them against a query.
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { Embedder, MINILM, MOST_TOKENS } from "../minilm/embedder.js";
import { linesOf, Search } from "../minilm/search.js";
import { filesAt } from "./files.js";
import { main, plain, withProgress } from "./terminal.js";

const USAGE = `Usage: npm run embed -- [options] [TEXT...]

Prints a line of JSON for each text. With no TEXT, takes the lines of standard input.

  --query TEXT        Print the texts by their likeness to this one instead, the best first.
  --model URL|FOLDER  Default: ${MINILM}`;

await main(async (openGpu) => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      query: { type: "string" },
      model: { type: "string", default: MINILM },
      help: { type: "boolean" },
    },
  });
  if (values.help || (positionals.length === 0 && process.stdin.isTTY)) return console.log(USAGE);
  const texts = positionals.length > 0 ? positionals : linesOf(await text(process.stdin));
  if (texts.length === 0) throw new Error("There is no text to embed. See --help.");

  const gpu = await openGpu();
  const embedder = await withProgress((job) => Embedder.load(gpu, filesAt(values.model), job));
  const { query } = values;
  let cut: string[] = [];
  if (query === undefined) {
    const vectors = await withProgress((job) => embedder.embed(texts, job, (text) => cut.push(text)));
    texts.forEach((text, index) => console.log(JSON.stringify({ text, embedding: [...vectors[index]] })));
  } else {
    const search = new Search(embedder);
    const matches = await withProgress((job) => search.rank(query, texts, job));
    cut = [query, ...texts].filter((text) => search.wasCut(text));
    for (const { score, line } of matches) console.log(`${score.toFixed(3).padStart(6)}  ${plain(line)}`);
  }
  for (const text of cut)
    console.error(`Only the first ${MOST_TOKENS} tokens count of: ${plain(text.slice(0, 40))}…`);
});
