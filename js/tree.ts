// Tensors within arrays, plain objects and Maps: finding them by name, and building the same structure of others.

import { refuse, SluiceError } from "./error.js";
import { Tensor } from "./tensor.js";

const MOST_DEPTH = 64;

/** `value`, with what `change` gives for each tensor. A name is the keys on the way, joined by dots. @internal */
export function mapTree<T>(value: T, what: string, change: (tensor: Tensor, name: string) => unknown): T {
  const walk = (node: unknown, keys: unknown[]): unknown => {
    const name = keys.map(String).join(".");
    const within = ([key, item]: [unknown, unknown]) => [key, walk(item, [...keys, key])] as const;
    if (node instanceof Tensor) return change(node, name);
    if (keys.length > MOST_DEPTH)
      throw new SluiceError("limit", `${what} nest more than ${MOST_DEPTH} deep.`);
    if (Array.isArray(node)) return node.map((item, at) => within([at, item])[1]);
    if (node instanceof Map) return new Map(Array.from(node, within));
    if (node == null && keys.length) return node;
    if (node && typeof node === "object" && !Object.getPrototypeOf(Object.getPrototypeOf(node) ?? node))
      return Object.fromEntries(Object.entries(node).map(within));
    refuse(
      `${what} must be tensors, in arrays, plain objects and Maps. ${name ? `"${name}"` : "It"} is none of those.`,
    );
  };
  return walk(value, []) as T;
}

/** @internal */
export function named(value: unknown, what: string): Map<string, Tensor> {
  const tensors = new Map<string, Tensor>();
  mapTree(value, what, (tensor, name) =>
    tensors.has(name) ? refuse(`two of the ${what} have the name "${name}".`) : tensors.set(name, tensor),
  );
  return tensors;
}
