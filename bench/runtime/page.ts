// The entry point of a contender's page: a session on the browser's WebGPU.
import { createSession } from "./session.js";

export const session = createSession(navigator.gpu);
