// Compresses the pack's files with xz.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { run } from "../process.js";
import { cache } from "../setup/cache.js";

const FOR_PROGRAMS = [process.arch === "arm64" ? "--arm64" : "--x86", "--lzma2=preset=6"];

/**
 * Gives the path of a compressed copy. A program takes minutes, so copies are kept under their source's hash.
 * @param {string} source
 * @param {{ name?: string, isProgram?: boolean }} [options]
 */
export async function compressed(source, { name = basename(source), isProgram = false } = {}) {
  const hash = createHash("sha256").update(fs.readFileSync(source)).digest("hex").slice(0, 16);
  const plain = join(cache, "pack", `${name}-${hash}${isProgram ? "-6" : ""}`);
  if (!fs.existsSync(`${plain}.xz`)) {
    const draft = `${plain}.${process.pid}`;
    fs.cpSync(source, draft, { dereference: true });
    await run("xz", [...(isProgram ? FOR_PROGRAMS : ["-3"]), "--threads=0", draft]);
    fs.renameSync(`${draft}.xz`, `${plain}.xz`);
  }
  return `${plain}.xz`;
}

/**
 * Replaces a folder with a tar file beside it, which is the same for the same files, and gives its path.
 * @param {string} folder
 */
export async function tarred(folder) {
  const file = `${folder}.tar`;
  await run("tar", ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "-cf", file, "-C", folder, "."]);
  fs.rmSync(folder, { recursive: true });
  return file;
}
