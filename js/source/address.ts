// URLs: making them whole, and finding the files that lie beside one.

function resolve(text: string, base?: string | URL): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** As `fetch` reads it. Undefined for a path: relative where there is no page, or with a drive letter. @internal */
export function parseUrl(text: string): URL | undefined {
  let here: string | undefined;
  try {
    here = new Request("").url;
  } catch {
    // There is no page.
  }
  const url = resolve(text, here);
  return url && url.protocol.length > "c:".length ? url : undefined;
}

/** @internal */
export const isFile = (url: URL): boolean => url.protocol === "file:";

/** @internal */
export const shareOrigin = (a: URL, b: URL): boolean => a.protocol === b.protocol && a.host === b.host;

/**
 * Where the file `name` may be, likeliest first. The query of `base` may be a token for the whole folder, or a
 * signature of that file alone, so both ways count.
 * @internal
 */
export function neighbours(base: URL | undefined, name: string): URL[] {
  const url = base && resolve(name, base);
  // A file from elsewhere may not name one on this machine.
  if (!url || (isFile(url) && !isFile(base))) return [];
  if (!base.search || url.search || !shareOrigin(url, base)) return [url];
  return [Object.assign(new URL(url), { search: base.search }), url];
}
