// Hands the files of a model to the importer, chunk by chunk, with progress and at the GPU's pace.

import { checkIsOnnx } from "../../pkg/sluice.js";
import type { WebGpuContext } from "../context.js";
import { reading, Source } from "../source/source.js";
import type { LoadOptions, LoadSource } from "../types.js";

/** As for the other loaders, in src/formats/load.rs and kind.rs. */
const [TELLING_BYTES, PIECE_BYTES, STRETCH_BYTES] = [512, 8 << 20, 32 << 20];

/** Another file to read. Without a source, its name is sought beside the first. */
export type Wanted = [source: LoadSource | undefined, name: string, size: number, laterBytes: number];

/** `sink` gets each chunk of a file, and then no chunk. `next` is then asked for another file. */
export function relayFiles(
  gpu: WebGpuContext,
  source: LoadSource,
  options: LoadOptions,
  sink: (chunk?: Uint8Array) => void,
  next: () => Wanted | undefined,
): Promise<void> {
  return reading(gpu, "loadOnnx()", source, options, async (first) => {
    let [file, loaded, position, size, promised, stretch] = [first, 0, 0, 0, 0, 0];
    let behind: Promise<void> | undefined;
    const blaming = (body: () => void) => {
      try {
        body();
      } catch (error) {
        throw file.blame(error);
      }
    };
    const start = await first.head(TELLING_BYTES);
    blaming(() => checkIsOnnx(start));
    for (;;) {
      options.onProgress?.(loaded + position, loaded + Math.max(file.size ?? size, position) + promised);
      const chunk = await file.next(PIECE_BYTES);
      const length = chunk?.length ?? 0;
      blaming(() => sink(chunk));
      position += length;
      if ((stretch += length) >= STRETCH_BYTES) {
        await behind;
        [stretch, behind] = [0, gpu.sync()];
        behind.catch(() => {});
      }
      if (chunk) continue;
      const wanted = next();
      if (!wanted) return behind;
      const [given, name] = wanted;
      [loaded, position, [, , size, promised]] = [loaded + position, 0, wanted];
      file = given === undefined ? await first.beside(name) : new Source(given, first.transfer);
      await file.head(TELLING_BYTES);
    }
  });
}
