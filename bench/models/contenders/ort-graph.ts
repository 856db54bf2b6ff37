// MiniLM as an ONNX graph of fixed shapes, with the fused ops that ONNX Runtime's transformer optimiser emits.
import { type Input, permute } from "../../harness/arrays.js";
import { type Graph, GraphWriter, integers } from "../../peers/onnx.js";
import type { BertConfig } from "../configs.js";

/** How attention is written. Layer norm and GELU are fused in all of them. */
export type Attention = "MatMul and Softmax" | "Attention" | "MultiHeadAttention";

/** From int32 `ids` of shape [batch, length] to `embeddings`, [batch, width]. */
export function miniLmGraph(
  config: BertConfig,
  weights: Record<string, Input>,
  [batch, length]: number[],
  attention: Attention,
): Graph {
  const { hidden_size: width, num_attention_heads: heads } = config;
  const epsilon = { float: config.layer_norm_eps };
  const { nodes, constants, op } = new GraphWriter();
  const weight = (name: string) => weights[`${name}.weight`];
  const bias = (name: string) => weights[`${name}.bias`];
  const product = (x: string, name: string) => op("MatMul", [x, permute(weight(name), [1, 0])]);

  function attend(x: string, layer: string): string {
    const parts = ["query", "key", "value"].map((part) => `${layer}.attention.self.${part}`);
    const biases = concat(parts.map(bias));
    if (attention === "Attention") {
      const packed = permute(concat(parts.map(weight)), [1, 0]);
      return op("com.microsoft.Attention", [x, packed, biases], { num_heads: heads });
    }
    const projected = parts.map((part) => product(x, part));
    if (attention === "MultiHeadAttention") {
      return op("com.microsoft.MultiHeadAttention", [...projected, biases], { num_heads: heads });
    }
    const [q, k, v] = projected.map((each, index) => {
      const split = op("Reshape", [
        op("Add", [each, bias(parts[index])]),
        integers(batch, length, heads, -1),
      ]);
      return op("Transpose", [split], { perm: index === 1 ? [0, 2, 3, 1] : [0, 2, 1, 3] });
    });
    const scale = { shape: [], data: Float32Array.of(Math.sqrt(heads / width)) };
    const chances = op("Softmax", [op("MatMul", [op("Mul", [q, scale]), k])]);
    const merged = op("Transpose", [op("MatMul", [chances, v])], { perm: [0, 2, 1, 3] });
    return op("Reshape", [merged, integers(batch, length, width)]);
  }

  function addAndNorm(x: string, skip: string, block: string): string {
    const [dense, norm] = [`${block}.dense`, `${block}.LayerNorm`];
    const inputs = [product(x, dense), skip, weight(norm), bias(norm), bias(dense)];
    return op("com.microsoft.SkipLayerNormalization", inputs, { epsilon });
  }

  const table = (name: string) => weight(`embeddings.${name}_embeddings`);
  const [positions, types] = [table("position").data, table("token_type").data];
  // Both depend on the position alone, so their sum is a constant.
  const offsets = positions.subarray(0, length * width).map((value, i) => value + types[i % width]);
  const words = op("Add", [op("Gather", [table("word"), "ids"]), { shape: [length, width], data: offsets }]);
  const norm = "embeddings.LayerNorm";
  let x = op("LayerNormalization", [words, weight(norm), bias(norm)], { epsilon });
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const mixed = addAndNorm(attend(x, layer), x, `${layer}.attention.output`);
    const up = `${layer}.intermediate.dense`;
    x = addAndNorm(op("com.microsoft.BiasGelu", [product(mixed, up), bias(up)]), mixed, `${layer}.output`);
  }
  const mean = op("ReduceMean", [x], { axes: [1], keepdims: 0 });
  nodes.push(["Div", [mean, op("ReduceL2", [mean], { axes: [1] })], ["embeddings"]]);

  const outputs = { embeddings: [batch, width] };
  return { nodes, constants, inputs: { ids: [batch, length] }, integers: ["ids"], outputs };
}

/** Joins tensors of one shape along the first axis. */
function concat(parts: Input[]): Input {
  const [{ shape, data: first }] = parts;
  const data = new Float32Array(first.length * parts.length);
  parts.forEach((part, index) => data.set(part.data, index * first.length));
  return { shape: [shape[0] * parts.length, ...shape.slice(1)], data };
}
