// The entry point of a contender's Node process in the models suite.
import { serve } from "../hosts/serve.js";
import { createSession } from "./session.js";

serve((gpu) => {
  // Libraries made for the browser look here.
  Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: "" }, configurable: true });
  return createSession(gpu);
});
