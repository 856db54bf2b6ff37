// The entry point of a contender's Node process in the sweep.
import { serve } from "../harness/serve.js";
import { createSession } from "../timebox/session.js";
import { sweepSuite } from "./suite.js";

serve((gpu) => createSession(gpu, sweepSuite));
