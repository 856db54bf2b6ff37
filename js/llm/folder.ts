// Finds a publisher's folder, on a server or on this machine, and reads its small files.

import type { LoadOptions } from "../index.js";
import { fail, messageOf, shown } from "./checks.js";

export interface Folder {
  /** What `gpu.loadSafetensors` takes for a file. */
  locate(name: string): string | URL;
  /** Undefined if the folder lacks a file that is not `needed`. */
  read(name: string, needed: boolean): Promise<string | undefined>;
}

/** Undefined outside Node and Deno. Bundlers do not follow a name in a variable. */
async function nodeModule<Module>(name: string): Promise<Module | undefined> {
  if (typeof globalThis.process?.versions?.node !== "string") return undefined;
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name) as Promise<Module>;
}

/** Undefined if the source is one file. */
export async function findFolder(source: unknown, options: LoadOptions): Promise<Folder | undefined> {
  if (typeof source !== "string" && !(source instanceof URL)) return undefined;
  const text = String(source);
  const isRemote = /^(?!file:)[a-z][a-z\d+.-]+:/i.test(text);
  const fs = isRemote ? undefined : await nodeModule<typeof import("node:fs/promises")>("node:fs/promises");
  if (fs) return localFolder(fs, text);
  const base = (globalThis.document as Document | undefined)?.baseURI ?? globalThis.location?.href;
  if (!URL.canParse(text, base)) return undefined;
  const url = new URL(text, base);
  return /^(blob|data):/.test(url.href) || /\.gguf$/i.test(url.pathname)
    ? undefined
    : remoteFolder(url, options);
}

async function localFolder(
  fs: typeof import("node:fs/promises"),
  source: string,
): Promise<Folder | undefined> {
  const path = await fs
    .realpath(source.startsWith("file:") && URL.canParse(source) ? new URL(source) : source)
    .catch(() => undefined);
  if (!path || !(await fs.stat(path)).isDirectory()) return undefined;
  const locate = (name: string) => `${path}/${name}`;
  return {
    locate,
    read: (name, needed) =>
      fs.readFile(locate(name), "utf8").catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") fail("invalid-argument", `${name} cannot be read: ${error.message}`);
        return needed ? fail("invalid-argument", `The folder ${source} has no ${name}.`) : undefined;
      }),
  };
}

function remoteFolder(folder: URL, { fetch: ask = fetch, headers, signal }: LoadOptions): Folder {
  const locate = (name: string) => {
    const url = new URL(folder);
    url.pathname = url.pathname.replace(/\/?$/, `/${name}`);
    return url;
  };
  return {
    locate,
    async read(name, needed) {
      const url = locate(name);
      const refuse = (reason: string) =>
        fail("invalid-argument", `Could not load ${url.protocol}//${url.host}${url.pathname}: ${reason}`);
      const blame = (error: unknown) => {
        signal?.throwIfAborted();
        const reasons = [error, (error as Error | undefined)?.cause].filter(Boolean).map(messageOf);
        // A URL's password and query are secrets.
        return refuse(reasons.join(": ").replace(/(\w+:\/\/)(?:[^\s/]*@)?([^\s?]*)\S*/g, "$1$2"));
      };
      const init = { signal, headers: Object.fromEntries(new Headers(headers)) };
      const response = await new Promise<Response>((resolve) => resolve(ask(url.href, init))).catch(blame);
      if (typeof response?.ok !== "boolean") refuse(`fetch must give a Response, not ${shown(response)}.`);
      const [{ ok, status }, text] = [response, await response.text().catch(blame)];
      // For a file that is not there, a bucket answers 403, and the server of a single-page app its page.
      const isMissing = ok ? /^\s*<(!doctype )?html/i.test(text) : status === 403 || status === 404;
      if (isMissing && !needed) return undefined;
      if (ok) return text;
      const hint = status === 404 ? " A URL whose path does not end in .gguf is taken for a folder." : "";
      return refuse(`the server answered with HTTP status ${status}.${hint}`);
    },
  };
}
