// The entry point of a contender's Node process in the Python suite.
import { serve } from "../harness/serve.js";
import { createSession } from "../timebox/session.js";
import { pythonSuite } from "./suite.js";

serve((gpu) => createSession(gpu, pythonSuite));
