// The entry point of a contender's Node process in the training suite.
import { serve } from "../harness/serve.js";
import { createSession } from "../timebox/session.js";
import { trainingSuite } from "./suite.js";

serve((gpu) => createSession(gpu, trainingSuite));
