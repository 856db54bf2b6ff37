// Gathers llama.cpp's benchmark for the pack, with the libraries that came with it.
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { setUpLlama } from "../setup/llama.js";
import { librariesOf } from "./chromium.js";
import { compressed, tarred } from "./compress.js";

/**
 * Gives the path of a compressed tar file of bin/ and lib/.
 * @param {string} folder a new one to work in
 */
export async function packLlama(folder) {
  const { bin } = await setUpLlama();
  const programs = ["llama-bench", "llama-debug"].map((name) => join(bin, name));
  for (const file of new Set([...programs, ...programs.flatMap(librariesOf)])) {
    const under = programs.includes(file) ? "bin" : "lib";
    if (file.startsWith(bin)) fs.cpSync(file, join(folder, under, basename(file)), { dereference: true });
  }
  const tar = await tarred(folder);
  const packed = await compressed(tar, { isProgram: true });
  fs.rmSync(tar);
  return packed;
}
