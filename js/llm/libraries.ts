// The build puts these libraries' code in this file's place, so that a worker with no bundler can import it.

export { Template } from "@huggingface/jinja";
export { Tokenizer } from "@huggingface/tokenizers";
