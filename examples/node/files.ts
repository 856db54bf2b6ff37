// A model's files under Node: from a folder, or downloaded once into the user's cache.
import { createWriteStream, existsSync, openAsBlob } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { download, type Files, fileUrl } from "../files.js";

/** `source` is the URL of a folder, or its path. */
export function filesAt(source: string): Files {
  return /^https?:\/\//.test(source) ? downloadedFiles(source) : localFiles(source);
}

function localFiles(folder: string): Files {
  return {
    async open(name) {
      const path = join(folder, name);
      if (!existsSync(path)) throw new Error(`The folder ${folder} has no ${name}.`);
      return openAsBlob(path);
    },
  };
}

function downloadedFiles(folder: string): Files {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluice", "models");
  const pathOf = (name: string) => {
    const { host, pathname } = fileUrl(folder, name);
    return join(cache, encodeURIComponent(host), pathname);
  };
  return {
    async open(name, job) {
      const path = pathOf(name);
      if (!existsSync(path)) {
        // A file gets its name only once it is whole.
        const partial = `${path}.${process.pid}.part`;
        await mkdir(dirname(path), { recursive: true });
        try {
          await pipeline(download(fileUrl(folder, name), job), createWriteStream(partial));
          await rename(partial, path);
        } finally {
          await rm(partial, { force: true });
        }
      }
      return openAsBlob(path);
    },
    forget: (name) => rm(pathOf(name), { force: true }),
  };
}
