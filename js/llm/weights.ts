// Takes a decoder's weights by name out of a file's tensors, and checks each one's shape.

import { Tensor } from "../index.js";
import { type Checkpoint, NAMES, type Tensors, type Weight } from "./architecture.js";
import { fail } from "./checks.js";

export interface Linear {
  weight: Weight;
  bias?: Tensor;
}

export interface Layer {
  mixNorm: Tensor;
  q: Linear;
  k: Linear;
  v: Linear;
  qNorm?: Tensor;
  kNorm?: Tensor;
  mix: Linear;
  mixedNorm?: Tensor;
  upNorm: Tensor;
  gate: Linear;
  up: Linear;
  down: Linear;
  downNorm?: Tensor;
}

export interface Weights {
  embedding: Weight;
  layers: Layer[];
  norm: Tensor;
  head: Linear;
}

/** `own` takes each tensor that it makes, to free it with the model. */
export function arrange(
  { architecture, naming }: Checkpoint,
  tensors: Tensors,
  own: (tensor: Tensor) => Tensor,
): Weights {
  const { family, width, heads, keyHeads, dim } = architecture;
  if (heads % keyHeads !== 0 || dim % 2 !== 0)
    fail("format", `A model cannot have ${heads} heads of size ${dim} that share ${keyHeads} key heads.`);
  // A model that also sees pictures has its decoder under a prefix.
  const unused = new Map(
    Array.from(tensors, ([name, tensor]) => [name.replace("language_model.", ""), tensor]),
  );

  /** A size that is undefined may be any. */
  function take(name: string, shape: (number | undefined)[]): Weight {
    const tensor = unused.get(name) ?? fail("format", `The weights have no tensor "${name}".`);
    const found = tensor.shape;
    if (found.length !== shape.length || found.some((size, axis) => size !== (shape[axis] ?? size))) {
      const wanted = shape.map((size) => size ?? "any").join(", ");
      fail(
        "format",
        `The tensor "${name}" has shape [${found.join(", ")}], and the model needs [${wanted}].`,
      );
    }
    if (tensor instanceof Tensor && !tensor.dtype.includes("float"))
      fail("unsupported", `The tensor "${name}" is ${tensor.dtype}, and weights must be floats.`);
    unused.delete(name);
    return tensor;
  }

  function vector(name: string, size: number): Tensor {
    const tensor = take(name, [size]);
    return tensor instanceof Tensor ? tensor : fail("unsupported", `The vector "${name}" is quantised.`);
  }

  function linear(name: string, rows: number | undefined, columns: number): Linear {
    const weight = take(`${name}.weight`, [rows, columns]);
    return { weight, bias: unused.has(`${name}.bias`) ? vector(`${name}.bias`, weight.shape[0]) : undefined };
  }

  function norm(name: string, size = width): Tensor {
    const weight = vector(`${name}.weight`, size);
    // Gemma scales by one more than its weights. A GGUF file has added that already.
    return family === "gemma3" && naming === 1 ? own(weight.add(1).realize()) : weight;
  }

  function layer(index: number): Layer {
    const name = (part: keyof typeof NAMES) => `${NAMES.layer[naming]}.${index}.${NAMES[part][naming]}`;
    const gate = linear(name("gate"), undefined, width);
    const [wide, gemma] = [gate.weight.shape[0], family === "gemma3"];
    return {
      mixNorm: norm(name("mixNorm")),
      q: linear(name("q"), heads * dim, width),
      k: linear(name("k"), keyHeads * dim, width),
      v: linear(name("v"), keyHeads * dim, width),
      mix: linear(name("mix"), width, heads * dim),
      upNorm: norm(name(gemma ? "gemmaUpNorm" : "upNorm")),
      gate,
      up: linear(name("up"), wide, width),
      down: linear(name("down"), width, wide),
      ...((gemma || family === "qwen3") && {
        qNorm: norm(name("qNorm"), dim),
        kNorm: norm(name("kNorm"), dim),
      }),
      ...(gemma && { mixedNorm: norm(name("mixedNorm")), downNorm: norm(name("downNorm")) }),
    };
  }

  const embedding = take(`${NAMES.embedding[naming]}.weight`, [undefined, width]);
  const layers: Layer[] = [];
  while (layers.length < architecture.layers) layers.push(layer(layers.length));
  const isTied = !architecture.ownHead && !unused.has(`${NAMES.head[naming]}.weight`);
  const head = isTied ? { weight: embedding } : linear(NAMES.head[naming], embedding.shape[0], width);
  const weights = { embedding, layers, norm: norm(NAMES.norm[naming]), head };
  for (const name of unused.keys())
    fail("unsupported", `The weights have a tensor "${name}", which is no part of a ${family} model.`);
  return weights;
}
