// Puts Deno on PATH, installing it if it is missing.
import { ScriptError, which } from "../process.js";
import { addToPath, condaBin, installFromConda } from "./cache.js";

const SERIES = "2.8";

export async function setUpDeno() {
  addToPath(condaBin, "last");
  if (!which("deno")) await installFromConda([`deno=${SERIES}`]);
  if (!which("deno")) {
    throw new ScriptError(
      `Missing: Deno. Put version ${SERIES} or later, or micromamba, on PATH and try again.`,
    );
  }
}
