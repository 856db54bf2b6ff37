// The benchmark's entry point in the pack, which has Chromium only if that is asked for.
import { runBenchmarks } from "./main.js";

await runBenchmarks({ hasChromium: process.argv.includes("--chromium") });
