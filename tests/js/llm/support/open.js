// Loads tiny models into one context that a suite shares, so that each kernel compiles once.

import { WebGpuContext } from "sluice-gpu";
import { loadLanguageModel } from "sluice-gpu/llm";
import { afterTest } from "../../support/cleanup.js";
import { wrapDevices } from "../../support/contexts.js";
import { Spy } from "../../support/spy.js";

export async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** A `fetch` that answers from `files`, with no server. */
export const fetchFrom = (files) => async (url) => {
  const file = files[String(url).split("/").pop()];
  return new Response(file, { status: file ? 200 : 404 });
};

/** Call it in a `describe`. `load` takes a GGUF file's bytes, a URL or path, or an object of a folder's files. */
export function useContext() {
  const suite = {
    async load(source, options) {
      const model = await (source.constructor === Object
        ? loadLanguageModel(suite.gpu, "http://127.0.0.1/model", { fetch: fetchFrom(source), ...options })
        : loadLanguageModel(suite.gpu, source, options));
      afterTest(() => model.dispose());
      return model;
    },
  };
  const watched = () => wrapDevices((device) => (suite.spy = new Spy(device)));
  before(async () => (suite.gpu = await WebGpuContext.create({ gpu: watched() })));
  afterEach(() => suite.spy.reset());
  after(() => suite.gpu.dispose());
  return suite;
}
