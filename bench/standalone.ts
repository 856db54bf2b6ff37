// The benchmark's entry point in the pack, where there is Node and nothing else.
import { runBenchmarks } from "./main.js";

await runBenchmarks({});
