// Finds the download behind a page of Hugging Face, since the page's address is the one that people copy.

const PAGE = /^(https:\/\/huggingface\.co\/[^/]+\/[^/]+)\/(?:blob|tree)\//;

/** Any other address stays as it is. */
export const downloadAddress = (address: string) => address.replace(PAGE, "$1/resolve/");
