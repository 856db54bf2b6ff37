// `npm run build:demo`: builds the package, and the demo as static files in build/www. Arguments go to webpack.
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";

await main(async () => {
  await buildPackage();
  await run(npmBin("webpack"), ["--mode", "production", ...process.argv.slice(2)]);
});
