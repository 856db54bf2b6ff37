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
  "putAlongAxis",
  "cumsum",
  "topk",
  "sort",
  "argsort",
  "searchSorted",
  "multinomial",
  "take",
  "takeAlongAxis",
  "bincount",
  "fft",
  "ifft",
  "rfft",
  "irfft",
  "stft",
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

export const FUNCTIONS = ["zeros", "ones", "full", "arange", "concat", "where", "rand", "randn", "compact"];

// End of the table.
