// Prints what the real ONNX Runtime generates on the CPU, and what Sluice does as its back end.
import { options } from "./register.js";
import { continueText } from "./tasks.js";

console.log(
  JSON.stringify({ theirs: await continueText({ device: "cpu" }), ours: await continueText(options) }),
);
