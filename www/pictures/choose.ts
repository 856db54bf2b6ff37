// Hears of a picture that the visitor picks, or drops anywhere on the page. The page supplies the elements
// `choose` and `file`.
import { byId } from "../shell/dom.js";
import { onPick } from "../shell/files.js";
import { dismiss, notify } from "../shell/notices.js";
import { decodePicture, type Picture } from "./picture.js";
import "./pictures.css";

export function onPicture(take: (picture: Picture) => void): void {
  const button = byId("choose", HTMLButtonElement);
  let latest: File | undefined;

  async function decode(file: File): Promise<void> {
    latest = file;
    const picture = await decodePicture(file).catch(() => undefined);
    // A small file can overtake a large one that was chosen before it.
    if (file !== latest) return;
    const refusal = `“${file.name}” is not an image that this browser can read. Try a JPEG or a PNG.`;
    if (!picture) return notify("file", "error", refusal, button);
    dismiss("file");
    take(picture);
  }

  onPick(button, byId("file", HTMLInputElement), ([file]) => void decode(file));

  // Text that is dragged, or a file that an editor has taken, is not for here.
  const isOurs = (event: DragEvent) => !event.defaultPrevented && event.dataTransfer!.types.includes("Files");
  const highlight = (on: boolean) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    if (!isOurs(event)) return;
    event.preventDefault();
    void decode(event.dataTransfer!.files[0]);
  });
}
