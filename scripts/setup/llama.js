// Installs llama.cpp's programs, and a Python that has the `gguf` package, into the cache if they are missing.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ScriptError } from "../process.js";
import { cache, installFromConda } from "./cache.js";

const prefix = join(cache, "llama");
export const llamaBin = join(prefix, "bin");

export async function setUpLlama() {
  const isReady = () => ["llama-debug", "gguf-dump"].every((name) => existsSync(join(llamaBin, name)));
  if (!isReady()) await installFromConda(["llama.cpp", "gguf"], prefix);
  if (!isReady()) throw new ScriptError("llama.cpp could not be installed. It needs micromamba on PATH.");
  return { bin: llamaBin, python: join(llamaBin, "python") };
}
