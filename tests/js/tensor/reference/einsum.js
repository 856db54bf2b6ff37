// The reference einsum: one loop over every letter at once.

import { common, isFloat, summed } from "./dtypes.js";
import { cast } from "./elementwise.js";
import { count, positions, stridesOf, Tensor } from "./tensor.js";
import { sumError } from "./tolerances.js";

export function einsum(equation, ...operands) {
  const [left, right] = equation.replaceAll(" ", "").split("->");
  // The axes of an ellipsis are named by digits, which count down to 0.
  const spelt = (term, axes) => [...term.replace("...", "76543210".slice(8 - axes))];
  const terms = left.split(",").map((term, i) => spelt(term, operands[i].shape.length - term.length + 3));
  const all = terms.flat();
  const single = all.filter((name) => name > "9" && all.indexOf(name) === all.lastIndexOf(name));
  const spare = new Set(all.filter((name) => name <= "9")).size;
  const output = spelt(right ?? `...${single.sort().join("")}`, spare);
  const names = [...new Set([...output, ...all])];
  const given = operands.flatMap(({ shape }) => shape);
  const sides = names.map((name) => given.find((side, i) => all[i] === name && side !== 1) ?? 1);

  const dtype = summed(operands.map((x) => x.dtype).reduce(common));
  const factors = operands.map((x, i) => {
    const strides = stridesOf(x.shape).map((stride, axis) => (x.shape[axis] === 1 ? 0 : stride));
    const steps = names.map((name) =>
      strides.reduce((sum, step, axis) => sum + (terms[i][axis] === name) * step, 0),
    );
    return cast(x, dtype).gather(sides, positions(sides, steps));
  });
  const result = new Tensor(sides.slice(0, output.length), dtype);
  const length = count(sides.slice(output.length));
  for (let i = 0; i < result.size; i++) {
    let [sum, least, most] = [0, 0, 0];
    for (let j = i * length; j < (i + 1) * length; j++) {
      const term = factors
        .map(({ values }) => values[j])
        .reduce((a, b) => (isFloat(dtype) ? a * b : Math.imul(a, b)));
      sum = isFloat(dtype) ? sum + term : (sum + term) | 0;
      least += Math.abs(term);
      most += factors.reduce((product, { values, slack }) => product * (Math.abs(values[j]) + slack[j]), 1);
    }
    // In whatever order the operands are taken, each costs a product and an addition more.
    result.set(
      i,
      sum,
      isFloat(dtype) ? most - least + sumError(length + 3 * operands.length, most, false) : 0,
    );
  }
  return result;
}
