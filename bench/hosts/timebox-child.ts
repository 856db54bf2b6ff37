// The entry point of a contender's Node process in a time-boxed suite.
import { definitions } from "../timebox/registry.js";
import { createSession } from "../timebox/session.js";
import { serve } from "./serve.js";

serve((gpu) => {
  // Libraries made for the browser look here.
  Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: "" }, configurable: true });
  return createSession(gpu, definitions);
});
