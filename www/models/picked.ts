// The files, or the folder, that a visitor has picked.
import { type Files, MissingFile } from "../../examples/files.js";

export const responseOf = (file: Blob) =>
  new Response(file, { headers: { "Content-Length": `${file.size}` } });

/** A file of a folder is named by its path within that. */
export function pickedFiles(picked: File[]): { names: string[]; open: Files["open"] } {
  const isFolder = picked[0].webkitRelativePath !== "";
  const files = new Map(
    picked.map((file) => [isFolder ? file.webkitRelativePath.replace(/^[^/]*\//, "") : file.name, file]),
  );
  return {
    names: [...files.keys()],
    open(name) {
      const file = files.get(isFolder ? name : name.split("/").pop()!);
      if (file) return Promise.resolve(responseOf(file));
      const words = isFolder
        ? `The folder has no ${name}.`
        : `The model needs ${name} too. Pick them together.`;
      return Promise.reject(new MissingFile(words));
    },
  };
}
