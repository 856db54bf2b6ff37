// `npm start`: builds the package and serves the demo. Arguments go to `webpack serve`.
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";

await main(async () => {
  await buildPackage();
  await run(npmBin("webpack"), ["serve", "--mode", "development", ...process.argv.slice(2)]);
});
