// What each kind of parameter in the table is in TypeScript and in Python.

/**
 * @typedef {object} Kind
 * @property {string} typescript
 * @property {string} python
 * @property {string} [pass] The Python that readies the argument `$` for the runtime, if it needs any.
 * @property {boolean} [spread] Python takes its numbers one by one, too.
 * @property {boolean} [rest] It is all the arguments after the first, in both languages.
 */

const NUMBERS = "readonly number[]";

/** @type {Record<string, Kind>} */
export const KINDS = {
  tensor: { typescript: "Tensor", python: "Data", pass: "_create.as_tensor($)" },
  weight: { typescript: "Tensor | PackedMatrix", python: "Data", pass: "_packed.weight($)" },
  tensors: {
    typescript: "readonly Tensor[]",
    python: "Iterable[Data]",
    pass: "[_create.as_tensor(each) for each in $]",
  },
  operands: {
    typescript: "Tensor[]",
    python: "Data",
    pass: "[_create.as_tensor(each) for each in $]",
    spread: true,
    rest: true,
  },
  // Places along the operation's `axis`.
  indices: { typescript: "Tensor", python: "Data", pass: "_indexing.along(self, $, axis)" },
  lengths: { typescript: "Tensor", python: "Data", pass: "_lengths($)" },
  operand: { typescript: "Operand", python: "Data", pass: "_create.operand($, self)" },
  // A number stays one, since as float32 it could not tell large integers apart.
  compared: { typescript: "Operand", python: "Data", pass: "_create.operand($, None)" },
  // What is written to the tensor.
  incoming: { typescript: "Operand", python: "Data", pass: "self._incoming($)" },
  axis: { typescript: "number", python: "int" },
  // The types ask for it, but JavaScript that leaves it out gets the last axis.
  axis_or_last: { typescript: "number", python: "int" },
  axes: { typescript: "Axes", python: "Axes" },
  order: { typescript: NUMBERS, python: "Axes", pass: "_gathered($) if $ else None", spread: true },
  places: { typescript: NUMBERS, python: "Sequence[int]" },
  // A shape in which one side may be -1.
  sides: { typescript: NUMBERS, python: "Shape", pass: "_gathered($)", spread: true },
  shape: { typescript: NUMBERS, python: "Shape", pass: "_create.sides($)" },
  sections: { typescript: `number | ${NUMBERS}`, python: "int | Sequence[int]" },
  widths: { typescript: "readonly Ends[]", python: "Sequence[Sequence[int]]" },
  text: { typescript: "string", python: "str" },
  pad_mode: { typescript: '"constant" | "reflect" | "edge" | "wrap"', python: "str" },
  resize_mode: { typescript: '"nearest" | "bilinear" | "bicubic"', python: "str" },
  padding: { typescript: "Padding", python: "Pair | Sequence[Pair] | str" },
  signal_padding: { typescript: 'number | Ends | "same"', python: "Pair | str" },
  pair: { typescript: "Pair", python: "Pair" },
  side: { typescript: "number", python: "int" },
  count: { typescript: "number", python: "int" },
  number: { typescript: "number", python: "float" },
  // A number, or in untyped JavaScript a boolean.
  element: { typescript: "number", python: "float" },
  flag: { typescript: "boolean", python: "bool" },
  dtype: { typescript: "DType", python: "object", pass: "dtype_name($)" },
  approximation: { typescript: '"tanh"', python: 'Literal["tanh"]' },
};
