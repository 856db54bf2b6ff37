// The entry point of a contender's Node process: a session on Dawn that answers its parent's requests.
import { create, globals } from "webgpu";
import { createSession } from "../session.js";
import type { Entry } from "../types.js";

Object.assign(globalThis, globals);
const session = createSession(create(process.argv.slice(2)));

// A failure ends the process with its stack on stderr, which the parent reports.
process.on("message", (request: Entry | "sample") => {
  void (request === "sample" ? session.sample() : session.start(request)).then((reply) =>
    process.send!({ reply }),
  );
});
process.on("disconnect", () => process.exit());
