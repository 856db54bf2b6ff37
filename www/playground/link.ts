// A kernel and its settings as the fragment of an address: JSON, gzipped, in base64url. No server sees a fragment.
import { type Draft, isDraft } from "../editor/drafts.js";
import { count } from "../shell/numbers.js";

export const PREFIX = "#kernel=";

// Mail and chat programs cut longer addresses.
const MOST_CHARACTERS = 8000;
// What so short a link could unpack to is a thousand times as long.
const MOST_BYTES = 100_000;

function checkSize(what: string, size: number, most: number): void {
  if (size > most) throw new Error(`it comes to ${count(size)} ${what}, and a link holds ${count(most)}`);
}

const pipe = (bytes: BlobPart, through: GenericTransformStream) =>
  new Response(new Blob([bytes]).stream().pipeThrough(through)).blob();

export async function toFragment(draft: Draft): Promise<string> {
  const json = new Blob([JSON.stringify(draft)]);
  checkSize("bytes", json.size, MOST_BYTES);
  const packed = new Uint8Array(await (await pipe(json, new CompressionStream("gzip"))).arrayBuffer());
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  const text = base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  checkSize("characters", text.length, MOST_CHARACTERS);
  return PREFIX + text;
}

/** `id` tells one link from another. */
export async function fromFragment(fragment: string): Promise<{ id: string; draft: Draft }> {
  const text = fragment.slice(PREFIX.length);
  checkSize("characters", text.length, MOST_CHARACTERS);
  try {
    const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
    const packed = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    const json = await pipe(packed, new DecompressionStream("gzip"));
    checkSize("bytes", json.size, MOST_BYTES);
    const draft: unknown = JSON.parse(await json.text());
    if (!isDraft(draft)) throw new Error("It holds no kernel.");
    // Gzip's trailer starts with the checksum of its contents.
    const id = new DataView(packed.buffer).getUint32(packed.length - 8).toString(36);
    return { id, draft: { code: draft.code, settings: draft.settings } };
  } catch (cause) {
    throw new Error("it is cut short or changed. Ask for it again, and copy all of it", { cause });
  }
}
