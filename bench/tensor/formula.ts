// Compound array work as plain data, so that it is written once for every contender.

/** What a contender must be able to do. Operands broadcast, `gelu` is the one by tanh, and `sum` keeps its axes. */
export type Algebra<T> = Record<"add" | "sub" | "mul", (a: T, b: T) => T> &
  Record<"square" | "sigmoid" | "tanh" | "silu" | "gelu", (x: T) => T> & {
    sum: (x: T, axes: number[]) => T;
    slice: (x: T, start: number[], end: number[]) => T;
    concat: (a: T, b: T, axis: number) => T;
  };

/** A number stands for that input. */
export type Formula = number | { op: keyof Algebra<unknown>; of: Formula[]; settings: unknown[] };

const node = (op: keyof Algebra<unknown>, of: Formula[], ...settings: unknown[]) => ({ op, of, settings });

/** The algebra that writes formulas down. */
export const formulas: Algebra<Formula> = {
  add: (a, b) => node("add", [a, b]),
  sub: (a, b) => node("sub", [a, b]),
  mul: (a, b) => node("mul", [a, b]),
  square: (x) => node("square", [x]),
  sigmoid: (x) => node("sigmoid", [x]),
  tanh: (x) => node("tanh", [x]),
  silu: (x) => node("silu", [x]),
  gelu: (x) => node("gelu", [x]),
  sum: (x, axes) => node("sum", [x], axes),
  slice: (x, start, end) => node("slice", [x], start, end),
  concat: (a, b, axis) => node("concat", [a, b], axis),
};

export function evaluate<T>(formula: Formula, algebra: Algebra<T>, input: (index: number) => T): T {
  if (typeof formula === "number") return input(formula);
  const apply = algebra[formula.op] as (...args: unknown[]) => T;
  return apply(...formula.of.map((part) => evaluate(part, algebra, input)), ...formula.settings);
}
