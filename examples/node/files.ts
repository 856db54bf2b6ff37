// A model's files under Node: from this machine, or downloaded once into the user's cache.
import { createReadStream, createWriteStream, existsSync, openSync, statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { downloadedFiles, type Store } from "../cache.js";
import { type Files, fileUrl, MissingFile } from "../files.js";

/** `source` is the URL or the path of a folder or of a GGUF file. */
export function filesAt(source: string): Files {
  if (/^https?:\/\//.test(source)) return downloadedFiles(source, store);
  const isFile = statSync(source, { throwIfNoEntry: false })?.isFile() ?? source.endsWith(".gguf");
  return isFile ? { ...localFiles(dirname(source)), gguf: basename(source) } : localFiles(source);
}

/** Not by `openAsBlob`, which wraps the size of a file past 4 GiB. It opens the file at once, as that may be renamed. */
function read(path: string): Response {
  const chunks = createReadStream(path, { fd: openSync(path, "r"), highWaterMark: 1 << 20 });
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

function pathOf({ host, pathname }: URL): string {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluice", "models");
  return join(cache, encodeURIComponent(host), pathname);
}

/** Where a file is kept once it has been downloaded. */
export const cachedPath = (address: string, name: string) => pathOf(fileUrl(address, name));

const store: Store = {
  has: (url) => Promise.resolve(existsSync(pathOf(url))),
  read: (url) => Promise.resolve(read(pathOf(url))),
  forget: (url) => rm(pathOf(url), { force: true }),
  async hold(url, bytes) {
    const [path, partial] = [pathOf(url), `${pathOf(url)}.${process.pid}.part`];
    const drop = () => rm(partial, { force: true });
    await mkdir(dirname(path), { recursive: true });
    await pipeline(bytes, createWriteStream(partial)).catch(async (error: unknown) => {
      await drop();
      throw error;
    });
    return { read: () => read(partial), keep: () => rename(partial, path), drop };
  },
};
