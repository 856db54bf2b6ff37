// The entry point of a contender's Node process in the tensor suite.
import { serve } from "../harness/serve.js";
import { createSession } from "../timebox/session.js";
import { tensorSuite } from "./suite.js";

serve((gpu) => createSession(gpu, tensorSuite));
