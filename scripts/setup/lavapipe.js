// Installs a lavapipe that is new enough to give Dawn shader-f16, subgroups and subgroup matrices with no GPU.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ScriptError } from "../process.js";
import { cache, installFromConda } from "./cache.js";

const SERIES = "26";
const prefix = join(cache, `lavapipe-${SERIES}`);
const drivers = join(prefix, "share/vulkan/icd.d");

/**
 * The environment for a Node process whose Dawn is to run on it.
 * @returns {Promise<NodeJS.ProcessEnv>}
 */
export async function lavapipeEnv() {
  if (!existsSync(drivers)) await installFromConda([`mesa-lavapipe=${SERIES}`], prefix);
  if (!existsSync(drivers)) {
    throw new ScriptError(
      `Missing: conda-forge's mesa-lavapipe ${SERIES}, which is for Linux. Put micromamba on PATH and try again.`,
    );
  }
  const driver = join(drivers, readdirSync(drivers)[0]);
  return { ...process.env, VK_DRIVER_FILES: driver, VK_ICD_FILENAMES: driver };
}
