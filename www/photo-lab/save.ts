// The button that saves what the lab shows, at the size of the original.
import { createSurface, type Picture, readPixels } from "../pictures/picture.js";
import { byId } from "../shell/dom.js";
import { saveFile } from "../shell/files.js";
import { messageOf, notify } from "../shell/notices.js";
import type { Darkroom } from "./darkroom.js";
import { readSettings } from "./sliders.js";

const longestSide = ({ width, height }: ImageData) => Math.max(width, height);

async function atFullSize(darkroom: Darkroom, { source, pixels: shown }: Picture): Promise<ImageData> {
  const settings = readSettings();
  const { pixels } = await readPixels(source);
  return darkroom.enlarge(pixels, settings, longestSide(pixels) / longestSide(shown));
}

async function save(darkroom: Darkroom, picture: Picture | undefined): Promise<string> {
  const result = await (picture ? atFullSize(darkroom, picture) : darkroom.print(readSettings()));
  const surface = createSurface(result.width, result.height);
  surface.putImageData(result, 0, 0);
  const file = `${picture?.name ?? "camera"}-filtered.png`;
  saveFile(file, await surface.canvas.convertToBlob());
  return `Saved ${file}, ${result.width} × ${result.height}.`;
}

/** `picture` gives none while the camera is shown. */
export function offerSave(darkroom: Darkroom, picture: () => Picture | undefined): void {
  const button = byId("save", HTMLButtonElement);
  let saving = false;
  button.addEventListener("click", () => {
    if (saving) return;
    saving = true;
    notify("save", "info", "Saving…", button);
    void save(darkroom, picture())
      .then((words) => notify("save", "info", words, button))
      .catch((error) =>
        notify("save", "error", `The picture could not be saved: ${messageOf(error)}`, button),
      )
      .finally(() => (saving = false));
  });
}
