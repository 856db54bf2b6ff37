// The names of the operations.

// From the table of operations, by `npm run docs`:

export const UNARY = [
  "neg",
  "abs",
  "exp",
  "log",
  "sqrt",
  "rsqrt",
  "sin",
  "cos",
  "tanh",
  "erf",
  "floor",
  "ceil",
  "relu",
  "sigmoid",
  "silu",
];

export const BINARY = ["add", "sub", "mul", "div", "pow", "maximum", "minimum", "equal", "less", "greater"];

export const METHODS = [
  "assign",
  "put",
  "gelu",
  "clamp",
  "cast",
  "sum",
  "mean",
  "max",
  "min",
  "argmax",
  "argmin",
  "cumsum",
  "topk",
  "reshape",
  "transpose",
  "broadcastTo",
  "take",
  "slice",
  "matmul",
  "linear",
  "softmax",
  "layerNorm",
  "rmsNorm",
  "rope",
  "attention",
  "conv2d",
  "maxPool2d",
];

export const FUNCTIONS = ["zeros", "ones", "full", "arange", "rand", "randn", "concat", "where"];

// End of the table.
