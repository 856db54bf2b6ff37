// In a contender's Node process: opens a session on Dawn, and answers the parent's calls to it.
import { create, globals } from "webgpu";

export interface Request {
  method: string;
  args: unknown[];
}

export interface Reply {
  value?: unknown;
  error?: string;
}

export function serve(createSession: (gpu: GPU) => object): void {
  Object.assign(globalThis, globals);
  const session = createSession(create(process.argv.slice(2)));
  const methods = session as Record<string, (...args: unknown[]) => Promise<unknown>>;
  const reply = (message: Reply) => process.send!(message);
  process.on("message", ({ method, args }: Request) => {
    methods[method](...args).then(
      (value) => reply({ value }),
      (error: unknown) => reply({ error: error instanceof Error ? error.message : String(error) }),
    );
  });
  // Through `exit`, so that a contender's handlers can remove what it has made.
  for (const event of ["disconnect", "SIGTERM"]) process.on(event, () => process.exit());
}
