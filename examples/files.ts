// Where a model's files come from.

/** How long work reports its progress, and is stopped. `total` is 0 where it is unknown. */
export interface Job {
  signal?: AbortSignal;
  onProgress?: (label: string, done: number, total: number, unit: "bytes" | "lines") => void;
}

/** A folder, on a server or on this machine. */
export interface Files {
  /** The name of the GGUF file that is the model, if it is not the whole folder. */
  gguf?: string;
  open(name: string, job: Job): Promise<Response>;
  /** Runs `load` on these files, and lets its outcome decide which downloads are kept. */
  tryOut?<Model>(load: (files: Files) => Promise<Model>, job: Job): Promise<Model>;
}

export class MissingFile extends Error {}

export function damaged(name: string, cause: Error): Error {
  const words = `${name} is damaged, or is not the model's file: `;
  return new Error(words + cause.message.replace(words, ""), { cause });
}

export const hubFolder = (repository: string) => `https://huggingface.co/${repository}/resolve/main/`;

export function ggufName(address: string): string | undefined {
  const name = /[^/]+\.gguf$/i.exec(new URL(address).pathname)?.[0];
  return name && decodeURIComponent(name);
}

/** A file in the folder at `address`, or beside the GGUF file there. */
export function fileUrl(address: string, name: string): URL {
  const path = name.split("/").map(encodeURIComponent).join("/");
  const base = new URL(address);
  if (ggufName(address)) return new URL(path + base.search, base);
  if (!base.pathname.endsWith("/")) base.pathname += "/";
  return new URL(path, base);
}
