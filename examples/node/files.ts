// A model's files under Node: from this machine, or downloaded once into the user's cache.
import { createReadStream, createWriteStream, existsSync, statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { download, type Files, fileUrl, ggufName, MissingFile } from "../files.js";

/** `source` is the URL or the path of a folder or of a GGUF file. */
export function filesAt(source: string): Files {
  if (/^https?:\/\//.test(source)) return downloadedFiles(source);
  const isFile = statSync(source, { throwIfNoEntry: false })?.isFile() ?? source.endsWith(".gguf");
  return isFile ? { ...localFiles(dirname(source)), gguf: basename(source) } : localFiles(source);
}

/** Not by `openAsBlob`, which wraps the size of a file past 4 GiB. */
function read(path: string): Response {
  const chunks = createReadStream(path, { highWaterMark: 1 << 20 });
  return new Response(chunks as unknown as BodyInit, {
    headers: { "Content-Length": `${statSync(path).size}` },
  });
}

function localFiles(folder: string): Files {
  return {
    open(name) {
      const path = join(folder, name);
      if (existsSync(path)) return Promise.resolve(read(path));
      return Promise.reject(new MissingFile(`The folder ${folder} has no ${name}.`));
    },
  };
}

/** Where a file is kept once it has been downloaded. */
export function cachedPath(address: string, name: string): string {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluice", "models");
  const { host, pathname } = fileUrl(address, name);
  return join(cache, encodeURIComponent(host), pathname);
}

function downloadedFiles(address: string): Files {
  const pathOf = (name: string) => cachedPath(address, name);
  return {
    gguf: ggufName(address),
    async open(name, job) {
      const path = pathOf(name);
      if (!existsSync(path)) {
        // A file gets its name only once it is whole.
        const partial = `${path}.${process.pid}.part`;
        await mkdir(dirname(path), { recursive: true });
        try {
          await pipeline(download(fileUrl(address, name), job), createWriteStream(partial));
          await rename(partial, path);
        } finally {
          await rm(partial, { force: true });
        }
      }
      return read(path);
    },
    has: (name) => Promise.resolve(existsSync(pathOf(name))),
    forget: (name) => rm(pathOf(name), { force: true }),
  };
}
