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
