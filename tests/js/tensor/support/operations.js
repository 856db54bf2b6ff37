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
  "clamp",
  "cast",
  "sum",
  "mean",
  "max",
  "min",
  "argmax",
  "argmin",
  "reshape",
  "transpose",
  "broadcastTo",
  "slice",
  "matmul",
  "put",
  "cumsum",
  "topk",
  "take",
  "gelu",
  "linear",
  "softmax",
  "layerNorm",
  "rmsNorm",
  "conv2d",
  "maxPool2d",
  "rope",
  "attention",
];

export const FUNCTIONS = ["zeros", "ones", "full", "arange", "concat", "where", "rand", "randn"];

// End of the table.
