// Finds the download behind a page of Hugging Face, since the page's address is the one that people copy.
import { hubFolder } from "../../examples/files.js";

const MODEL_PAGE = /^https:\/\/huggingface\.co\/([^/?#]+\/[^/?#]+)\/?(?:[?#]|$)/;
const FILE_PAGE = /^(https:\/\/huggingface\.co\/[^/]+\/[^/]+)\/(?:blob|tree)\//;

/** Any other address stays as it is. */
export function downloadAddress(address: string): string {
  const repository = MODEL_PAGE.exec(address)?.[1];
  return repository ? hubFolder(repository) : address.replace(FILE_PAGE, "$1/resolve/");
}
