// The sweep's rows: shapes from the layers of real networks, from their gradients, and from array work.
import { type Formula, formulas } from "../tensor/formula.js";
import {
  argmax,
  attention,
  attentionAndParts,
  conv,
  cumsum,
  formula,
  layerNorm,
  linear,
  matmul,
  maxPool,
  packedLinear,
  rmsNorm,
  softmax,
  type SweepRow,
  take,
  topk,
  transpose,
} from "./kinds.js";
import { imageRows } from "./images.js";
import { orderRows } from "./order.js";

const { add, sub, mul, square, sigmoid, tanh, silu, gelu, sum, slice, concat } = formulas;
const [bias, causal, masked] = [true, true, true];
const VOCABULARY = 151_936;

/** Work on inputs that all have one shape. */
const alike = (id: string, shape: number[], inputs: number, work: Formula) =>
  formula(id, shape, (...cut) => [work, ...Array.from({ length: inputs }, () => cut)]);

/** The sum of each inner cell's neighbours along every axis, less the cell. */
const stencil = (id: string, shape: number[]) =>
  formula(`stencil-${id}`, shape, (...cut) => {
    const shifted = (axis: number, by: number) => {
      const start = cut.map((_, other) => (other === axis ? 1 + by : 1));
      return slice(
        0,
        start,
        start.map((from, other) => from + cut[other] - 2),
      );
    };
    const neighbours = cut.flatMap((_, axis) => [shifted(axis, -1), shifted(axis, 1)]);
    return [
      sub(
        neighbours.reduce((a, b) => add(a, b)),
        shifted(0, 0),
      ),
      cut,
    ];
  });

/** Llama 3.2 1B, unless a row names Llama 2 7B or SmolLM2 135M. */
const llama = [
  linear("llama-prompt-qkv", [512, 2048, 3072]),
  linear("llama-prompt-up", [512, 2048, 8192]),
  linear("llama-prompt-down", [512, 8192, 2048]),
  linear("llama-prompt-short", [37, 2048, 2048]),
  linear("llama-7b-batch-64", [64, 4096, 4096]),
  linear("llama-7b-batch-16", [16, 4096, 4096]),
  linear("llama-7b-batch-4", [4, 4096, 4096]),
  linear("llama-7b-decode-up", [1, 4096, 11008]),
  linear("llama-decode-kv", [1, 2048, 512]),
  linear("llama-decode-up", [1, 2048, 8192]),
  linear("llama-decode-down", [1, 8192, 2048]),
  linear("llama-smol-prompt-up", [128, 576, 1536]),
  linear("llama-smol-decode-down", [1, 1536, 576]),
  linear("llama-smol-logits", [1, 576, 49152]),
  packedLinear("llama-decode-kv", [1, 2048, 512], "Q4_0"),
  packedLinear("llama-decode-up", [1, 2048, 8192], "Q4_0"),
  packedLinear("llama-decode-down", [1, 8192, 2048], "Q4_0"),
  packedLinear("llama-7b-decode-up", [1, 4096, 11008], "Q4_0"),
  packedLinear("llama-7b-decode-up", [1, 4096, 11008], "Q8_0"),
  packedLinear("llama-7b-batch-4", [4, 4096, 4096], "Q4_0"),
  packedLinear("llama-smol-logits", [1, 576, 49152], "Q8_0"),
  packedLinear("llama-prompt-short", [37, 2048, 2048], "Q4_0"),
  packedLinear("llama-prompt-up", [512, 2048, 8192], "Q4_0"),
  attention("llama-7b-prompt", [1, 32, 2048, 128], { causal, rival: "parts-llama-7b-full" }),
  ...attentionAndParts("llama-7b-full", [1, 32, 2048, 128]),
  attention("llama-prompt", [1, 32, 512, 64], { causal, group: 4 }),
  attention("llama-prompt-long", [1, 32, 2048, 64], { causal, group: 4 }),
  attention("llama-smol-prompt", [1, 9, 128, 64], { causal, group: 3 }),
  attention("llama-chunk", [1, 32, 16, 64], { keys: 4096, group: 4, masked }),
  attention("llama-decode", [1, 32, 1, 64], { keys: 1024, group: 4 }),
  attention("llama-decode-long", [1, 32, 1, 64], { keys: 16384, group: 4 }),
  attention("llama-smol-decode", [1, 9, 1, 64], { keys: 4096, group: 3 }),
  ...attentionAndParts("llama-7b-decode", [1, 32, 1, 128], { keys: 4096 }),
  ...attentionAndParts("gemma-prompt", [1, 8, 1024, 256], { causal }),
  attention("gemma-decode-long", [1, 4, 1, 256], { keys: 32768, group: 4 }),
  attention("phi-prompt", [1, 32, 1024, 96], { causal }),
  rmsNorm("llama-prompt", [2048, 2048]),
  rmsNorm("llama-decode", [1, 2048]),
  alike("map-llama-swiglu", [512, 8192], 2, mul(silu(0), 1)),
  formula("map-llama-rope", [32, 512, 32], (heads, length, half) => {
    const part = (i: number) => slice(0, [0, 0, i * half], [heads, length, (i + 1) * half]);
    const table = [1, length, 2 * half];
    return [add(mul(0, 1), mul(concat(part(1), part(0), 2), 2)), table.with(0, heads), table, table];
  }),
  take("llama-embedding", [49152, 576], 2048),
  softmax("llama-logits", [1, VOCABULARY]),
  argmax("llama-logits", [1, VOCABULARY]),
  topk("llama-logits", [1, VOCABULARY], 50),
  cumsum("llama-logits", [1, VOCABULARY], 1),
];

/** Whisper base, and MiniLM. */
const encoders = [
  conv("whisper-first", [1, 80, 1, 3000], 512, 3),
  conv("whisper-second", [1, 512, 1, 3000], 512, 3, { stride: 2 }),
  linear("whisper-out", [1500, 512, 512], { bias }),
  linear("whisper-up", [1500, 512, 2048], { bias }),
  linear("whisper-down", [1500, 2048, 512], { bias }),
  linear("whisper-beam-logits", [5, 512, 51865]),
  ...attentionAndParts("whisper-encoder", [1, 8, 1500, 64]),
  ...attentionAndParts("whisper-cross", [1, 8, 1, 64], { keys: 1500 }),
  layerNorm("whisper", [1500, 512]),
  softmax("whisper-scores", [12000, 1500]),
  topk("whisper-beam", [5, 51865], 5),
  ...attentionAndParts("minilm", [32, 12, 128, 32], { masked }),
];

/** ViT-B/16 on eight images, and Swin's windows. */
const vit = [
  conv("vit-patches", [8, 3, 224, 224], 768, 16, { stride: 16, padding: 0 }),
  linear("vit-qkv", [1576, 768, 2304], { bias }),
  linear("vit-down", [1576, 3072, 768], { bias }),
  linear("vit-single", [197, 768, 768], { bias }),
  ...attentionAndParts("vit", [8, 12, 197, 64]),
  attention("swin-windows", [512, 3, 49, 32], { masked }),
  layerNorm("vit", [1576, 768]),
  alike("map-vit-gelu", [1576, 3072], 1, gelu(0)),
  transpose("vit-heads", [8, 197, 12, 64], [0, 2, 1, 3]),
];

/** MobileNetV2, ConvNeXt-T and ResNet. */
const convolutional = [
  conv("mobilenet-stem", [8, 3, 224, 224], 32, 3, { stride: 2 }),
  conv("mobilenet-expand", [8, 24, 56, 56], 144, 1),
  conv("mobilenet-project", [8, 144, 56, 56], 24, 1),
  conv("mobilenet-last", [1, 320, 7, 7], 1280, 1),
  conv("mobilenet", [8, 144, 56, 56], "depthwise", 3),
  conv("mobilenet-strided", [8, 96, 112, 112], "depthwise", 3, { stride: 2 }),
  conv("mobilenet-late", [8, 960, 7, 7], "depthwise", 3),
  conv("mobilenet-5x5", [1, 240, 28, 28], "depthwise", 5),
  formula("sum-mobilenet-pool", [32, 1280, 7, 7], (...image) => [sum(0, [2, 3]), image]),
  formula("map-mobilenet-scale", [8, 144, 56, 56], (...image) => {
    const channels = [1, image[1], 1, 1];
    return [add(mul(0, 1), 2), image, channels, channels];
  }),
  conv("convnext-stem", [8, 3, 224, 224], 96, 4, { stride: 4, padding: 0 }),
  conv("convnext-down", [8, 192, 28, 28], 384, 2, { stride: 2, padding: 0 }),
  conv("convnext", [8, 96, 56, 56], "depthwise", 7),
  conv("convnext-late", [8, 384, 14, 14], "depthwise", 7),
  linear("convnext-up", [25088, 96, 384], { bias }),
  linear("convnext-down", [25088, 384, 96], { bias }),
  layerNorm("convnext", [25088, 96]),
  transpose("convnext-channels-last", [8, 96, 56, 56], [0, 2, 3, 1]),
  conv("resnet-stem", [8, 3, 224, 224], 64, 7, { stride: 2 }),
  conv("resnet-late", [1, 512, 7, 7], 512, 3),
  maxPool("resnet", [8, 64, 113, 113], 3, 2),
];

/** Stable Diffusion 1.5's UNet, and its decoder's last layer. */
const unet = [
  conv("unet-64", [2, 320, 64, 64], 320, 3),
  conv("unet-32", [2, 640, 32, 32], 640, 3),
  conv("unet-8", [2, 1280, 8, 8], 1280, 3),
  conv("unet-down", [2, 320, 64, 64], 320, 3, { stride: 2 }),
  conv("unet-out", [2, 320, 64, 64], 4, 3),
  conv("unet-to-pixels", [1, 128, 256, 256], 3, 3),
  linear("unet-geglu", [8192, 320, 2560], { bias }),
  ...attentionAndParts("unet-64", [1, 8, 4096, 40]),
  attention("unet-32", [2, 8, 1024, 80]),
  attention("unet-16", [2, 8, 256, 160]),
  attention("unet-cross", [2, 8, 4096, 40], { keys: 77 }),
  layerNorm("unet-groups", [64, 40960]),
  alike("concat-unet-skip", [2, 320, 64, 64], 2, concat(0, 1, 1)),
];

const lstm = [
  linear("lstm-inputs", [3200, 256, 2048], { bias }),
  linear("lstm-step", [32, 512, 2048], { bias }),
  linear("lstm-step-single", [1, 256, 1024], { bias }),
  formula("map-lstm-cell", [32, 512], (batch, width) => {
    const [input, forget, fresh, output] = [0, 1, 2, 3].map((i) =>
      slice(0, [0, i * width], [batch, (i + 1) * width]),
    );
    const cell = add(mul(sigmoid(forget), 1), mul(sigmoid(input), tanh(fresh)));
    return [mul(sigmoid(output), tanh(cell)), [batch, 4 * width], [batch, width]];
  }),
];

const gradients = [
  matmul("grad-llama-input", [512, 8192, 2048]),
  matmul("grad-llama-weight", [8192, 512, 2048], { transposed: "a" }),
  matmul("grad-lora-weight", [16, 2048, 2048], { transposed: "a" }),
  matmul("grad-vit-weight", [768, 1576, 3072], { transposed: "a" }),
  matmul("grad-vit-scores", [96, 197, 64, 197], { transposed: "b" }),
  matmul("grad-vit-values", [96, 197, 197, 64], { transposed: "a" }),
  matmul("grad-convnext-weight", [384, 25088, 96], { transposed: "a" }),
  matmul("grad-lstm-weight", [2048, 32, 512], { transposed: "a" }),
  matmul("grad-lstm-state", [32, 2048, 512]),
  // A convolution's weight gradient convolves its input with the output's gradient, batch and channels swapped.
  conv("grad-resnet-weight", [128, 8, 28, 28], 128, "whole"),
  formula("sum-grad-vit-bias", [1576, 3072], (...shape) => [sum(0, [0]), shape]),
  formula("sum-grad-conv-bias", [8, 144, 56, 56], (...image) => [sum(0, [0, 2, 3]), image]),
  alike("sum-grad-norm-weight", [25088, 96], 2, sum(mul(0, 1), [0])),
  alike("map-grad-softmax", [18912, 197], 2, mul(0, sub(1, sum(mul(0, 1), [1])))),
];

const arrays = [
  matmul("square", [4096, 4096, 4096]),
  matmul("points-rotate", [1_000_000, 3, 3]),
  matmul("points-covariance", [3, 1_000_000, 3], { transposed: "a" }),
  matmul("points-poses", [50_000, 4, 4, 4]),
  matmul("tall-thin", [100_000, 64, 16]),
  matmul("tall-gram", [64, 100_000, 64], { transposed: "a" }),
  matmul("tall-search", [100_000, 384, 1]),
  matmul("outer", [4096, 1, 4096]),
  formula("sum-points-distances", [2048, 3], (count, axes) => [
    sum(square(sub(0, 1)), [2]),
    [count, 1, axes],
    [1, count, axes],
  ]),
  alike("sum-points-lengths", [1_000_000, 3], 1, sum(square(0), [1])),
  alike("sum-points-centre", [100_000, 3], 1, sum(0, [0])),
  alike("sum-long-rows", [8, 200_000], 1, sum(0, [1])),
  formula("map-points-shift", [1_000_000, 3], (count, axes) => [add(0, 1), [count, axes], [1, axes]]),
  transpose("points", [1_000_000, 3], [1, 0]),
  take("points", [1_000_000, 3], 1_000_000),
  argmax("points-clusters", [500_000, 16]),
  topk("points-neighbours", [2048, 2048], 16),
  stencil("2d", [2048, 2048]),
  stencil("3d", [160, 160, 160]),
  conv("stencil-blur", [1, 1, 2048, 2048], 1, 5),
  conv("stencil-filter", [1, 1, 1, 1_000_000], 1, 63),
  cumsum("long", [1, 2 ** 24], 1),
  cumsum("image-rows", [2048, 2048], 1),
  cumsum("image-columns", [2048, 2048], 0),
  softmax("long", [1, 2 ** 20]),
  softmax("short-rows", [500_000, 10]),
  argmax("long", [1, 2 ** 22]),
  topk("long", [1, 1_000_000], 10),
];

const halves = (["float16", "bfloat16"] as const).flatMap((half) => [
  matmul(`square-${half}`, [4096, 4096, 4096], { half, rival: "matmul-square" }),
  linear(`llama-prompt-up-${half}`, [512, 2048, 8192], { half, rival: "linear-llama-prompt-up" }),
  linear(`llama-7b-batch-64-${half}`, [64, 4096, 4096], { half, rival: "linear-llama-7b-batch-64" }),
  linear(`llama-decode-up-${half}`, [1, 2048, 8192], { half, rival: "linear-llama-decode-up" }),
  attention(`llama-7b-prompt-${half}`, [1, 32, 2048, 128], {
    causal,
    half,
    rival: "attention-llama-7b-prompt",
  }),
]);

export const sweepRows: SweepRow[] = [
  llama,
  encoders,
  vit,
  convolutional,
  unet,
  lstm,
  gradients,
  arrays,
  halves,
  orderRows,
  imageRows,
].flat();
