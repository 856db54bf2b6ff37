// Makes methods of the table's operations, which share one export of the wasm.

import { operationCode } from "../pkg/sluice.js";
import type { Home } from "./handle.js";

/** A tensor, or the context, which has no id. */
interface Owner {
  readonly $home: Home;
  readonly $id?: number;
}

/**
 * `names` are listed under their result: `none`, `one` tensor, a `list`, or the keys of an object of tensors.
 * After one, `...` makes a list of all the arguments but the first.
 * @internal
 */
export function defineOperations(
  prototype: Owner,
  names: Record<string, string>,
  Tensor: new (home: Home, id: number) => object,
): void {
  // An operation's results have the newest ids, in order.
  const list = (home: Home, id: number) => {
    const tensors = [];
    while (home.core.hasObject(id)) tensors.push(new Tensor(home, id++));
    return tensors;
  };
  for (const result in names) {
    const keyed = (home: Home, id: number) =>
      Object.fromEntries(result.split(" ").map((key, at) => [key, new Tensor(home, id + at)]));
    const give = { none() {}, one: (home: Home, id: number) => new Tensor(home, id), list }[result] ?? keyed;
    for (const entry of names[result].split(" ")) {
      const name = entry.replace("...", "");
      const hasRest = name !== entry;
      // A number stands for the name, so that a call passes no string.
      let code: number | undefined;
      const value = {
        [name](this: Owner, ...given: unknown[]) {
          const { $home: home, $id: id = 0 } = this;
          if (hasRest) given = [given[0], given.slice(1)];
          let count = given.length;
          while (count > 0 && given[count - 1] === undefined) count--;
          code ??= operationCode(name)!;
          return give(
            home,
            home.core.operate(id, code, count, given[0], given[1], given[2], given[3], given[4]),
          );
        },
      }[name];
      Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
    }
  }
}
