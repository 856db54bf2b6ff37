// Calls on a contender's session, which lives in a process, a page or a worker of its own.
import { failure } from "./outcomes.js";

export type Methods<Session> = Record<keyof Session, (...args: never[]) => Promise<unknown>>;

export interface Remote<Session extends Methods<Session>> {
  call<Name extends keyof Session & string>(
    method: Name,
    ...args: Parameters<Session[Name]>
  ): ReturnType<Session[Name]>;
  close(): Promise<void>;
}

export interface Request {
  method: string;
  args: unknown[];
}

export interface Reply {
  value?: unknown;
  error?: string;
}

/** The far side of a call. */
export function answer(session: object, { method, args }: Request): Promise<Reply> {
  const methods = session as Record<string, (...args: unknown[]) => Promise<unknown>>;
  return methods[method](...args).then((value) => ({ value }), failure);
}

/** How to start a session. */
export interface Launch {
  suite: string;
  /** A session that leaves a call unanswered for this long is given up. */
  patienceMs: number;
  env?: Record<string, string | undefined>;
  dawnFlags: string[];
  /** For Chromium: whether it takes the machine's GPU, and whether a software one may then stand in. */
  onGpu: boolean;
  software: boolean;
  /** For Chromium: folders to serve under their own paths. */
  folders?: string[];
}

/** Loading PyTorch or Pyodide from a cold disk takes longer than any row. */
export const patienceFor = ({ method }: Request, { patienceMs }: Launch) =>
  patienceMs * (method === "open" ? 3 : 1);
