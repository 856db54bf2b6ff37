// The entry point of a contender's Node process in the runtime suite.
import { createSession } from "../session.js";
import { serve } from "./serve.js";

serve(createSession);
