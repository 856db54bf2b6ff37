// Calls the table's operations, which share one export of the wasm.

import { operationCode } from "../pkg/sluice.js";
import type { Home } from "./handle.js";

/** The numbers that stand for names, so that a call passes no string. */
const codes = new Map<string, number>();
const NOTHING: unknown[] = [];

/** Runs an operation, on the tensor `id` if it is a method, and gives the id of its first result. @internal */
export function operate(home: Home, id: number, name: string, given = NOTHING): number {
  let code = codes.get(name);
  if (code === undefined) codes.set(name, (code = operationCode(name)!));
  let count = given.length;
  while (count > 0 && given[count - 1] === undefined) count--;
  return home.core.operate(id, code, count, given[0], given[1], given[2], given[3]);
}
