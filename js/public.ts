// What every public class does around its own methods: printing, proxies, surplus arguments and stacks.

import { refuse, restack } from "./error.js";

type Method = (this: unknown, ...given: unknown[]) => unknown;

/** An instance of a public class. @internal */
export interface Public {
  /** Gives the object itself, also through a `Proxy`, which has none of its private members. */
  readonly $raw: () => unknown;
  toString(): string;
}

/** Whether it is an object of properties, and no array, map, signal or the like. @internal */
export const isRecord = (value: unknown): boolean => ({}).toString.call(value) === "[object Object]";

/** Throws if there is an argument, other than `undefined`, past the first `most`. @internal */
export function refuseSurplus(name: string, most: number, given: readonly unknown[]): void {
  const count = given.findLastIndex((value) => value !== undefined) + 1;
  if (count <= most) return;
  refuse(`${name}() got ${count} arguments, and takes at most ${most}.`);
}

/**
 * A method with no parameters ignores its arguments, as an event handler must, or else counts them itself.
 * The wrapper is made as an object's member, since that is how every engine learns its name for a stack.
 */
function throwing(owner: string, key: string, method: Method): Method {
  const most = method.length || Infinity;
  return {
    [key](this: unknown, ...given: unknown[]) {
      try {
        if (given.length > most) refuseSurplus(`${owner}.${key}`, most, given);
        return method.apply((this as Public).$raw(), given);
      } catch (error) {
        throw restack(error);
      }
    },
  }[key];
}

/** The same for a method, static or not, whose every failure is a rejection. @internal */
export function rejecting<Call extends (...given: never[]) => unknown>(
  owner: string,
  key: string,
  method: Call,
): Call {
  const most = method.length || Infinity;
  return {
    async [key](this: Partial<Public> | undefined, ...given: never[]) {
      try {
        refuseSurplus(`${owner}.${key}`, most, given);
        return await method.apply(this?.$raw?.(), given);
      } catch (error) {
        throw restack(error);
      }
    },
  }[key] as Call;
}

/**
 * Wraps the methods and getters of a class, of which `asynchronous` reject and never throw. `name` is given
 * because a bundler may rename the class.
 * @internal
 */
export function publish<Instance extends Public>(
  prototype: Instance,
  name: string,
  asynchronous: (keyof Instance)[] = [],
): void {
  for (const key of Object.getOwnPropertyNames(prototype)) {
    if (key === "constructor") continue;
    const member = Object.getOwnPropertyDescriptor(prototype, key) as { value?: Method; get?: Method };
    const [kind, wrap] = [
      member.get ? "get" : "value",
      asynchronous.includes(key as never) ? rejecting : throwing,
    ] as const;
    const method = member[kind]!;
    const wrapped = wrap(name, key, method);
    Object.defineProperty(wrapped, "length", { value: method.length });
    Object.defineProperty(prototype, key, { [kind]: wrapped });
  }
  Object.defineProperties(prototype, {
    [Symbol.toStringTag]: { value: name, configurable: true },
    [Symbol.for("nodejs.util.inspect.custom")]: {
      value(this: Public) {
        return this.toString();
      },
      configurable: true,
    },
  });
}
