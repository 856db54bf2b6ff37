// In a contender's Node process: opens a session on Dawn, and answers the parent's calls to it.
import { create, globals } from "webgpu";
import { useOtherPackage } from "./other-package.js";
import { answer, type Request } from "./remote.js";

export function serve(createSession: (gpu: GPU) => object): void {
  useOtherPackage();
  const gpu = create(process.argv.slice(2));
  Object.assign(globalThis, globals);
  // Libraries made for the browser look here.
  Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: "" }, configurable: true });
  const session = createSession(gpu);
  process.on("message", (request: Request) => {
    void answer(session, request).then((reply) => process.send!(reply));
  });
  // Through `exit`, so that a contender's handlers can remove what it has made.
  for (const event of ["disconnect", "SIGTERM"]) process.on(event, () => process.exit());
}
