// The entry point of a contender's Node process in the ONNX suite.
import { serve } from "../harness/serve.js";
import { createSession } from "../timebox/session.js";
import { onnxSuite } from "./suite.js";

serve((gpu) => createSession(gpu, onnxSuite));
