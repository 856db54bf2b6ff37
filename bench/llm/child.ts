// The entry point of a contender's Node process in the language models suite.
import { serve } from "../harness/serve.js";
import { createSession } from "./session.js";

serve(createSession);
