// Takes files from the visitor, and gives files to them.
import { create } from "./dom.js";

// The browser reads a download's address some time after the click.
const DOWNLOAD_STARTS_MS = 60_000;

/** Has `button` open the chooser of a hidden file input. `take` gets at least one file. */
export function onPick(button: HTMLElement, input: HTMLInputElement, take: (files: File[]) => void): void {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    const files = [...input.files!];
    // Otherwise picking the same again would not count as a change.
    input.value = "";
    if (files.length > 0) take(files);
  });
}

export function saveFile(name: string, contents: Blob): void {
  const href = URL.createObjectURL(contents);
  create("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_STARTS_MS);
}
