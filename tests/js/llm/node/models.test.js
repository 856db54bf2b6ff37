// `sluice-gpu/llm` on tiny models. The parts share one context, since compiling takes most of their time.

import { TIMEOUT_MS } from "../../tensor/support/variants.js";
import { describeArchitectures } from "./architectures.js";
import { describeGeneration } from "./generation.js";
import { describeLoading } from "./loading.js";
import { describeSampling } from "./sampling.js";
import { describeText } from "./text.js";
import { useContext } from "../support/open.js";

describe("a language model", function () {
  this.timeout(TIMEOUT_MS);
  const suite = useContext();
  describe("of each architecture", () => describeArchitectures(suite));
  describe("generating", () => describeGeneration(suite));
  describe("sampling", () => describeSampling(suite));
  describe("with text", () => describeText(suite));
  describe("loading", () => describeLoading(suite));
});
