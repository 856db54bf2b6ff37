// `npm run build`: builds the package. With `-- --quick` it skips LTO and wasm-opt.
import { parseArgs } from "node:util";
import { buildPackage } from "./package.js";
import { main } from "./process.js";

const { values } = parseArgs({ options: { quick: { type: "boolean" } } });
await main(() => buildPackage(values));
