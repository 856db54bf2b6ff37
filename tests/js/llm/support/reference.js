// The four architectures in float64, from a config.json and the publisher's tensors, with no cache.

const range = (length) => Array.from({ length }, (_, index) => index);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const add = (a, b) => a.map((value, index) => value + b[index]);

function dot(a, b, offset = 0) {
  let total = 0;
  for (let index = 0; index < a.length; index++) total += a[index] * b[offset + index];
  return total;
}

export function frequenciesOf(dim, base, scaling) {
  return range(dim / 2).map((pair) => {
    const frequency = 1 / base ** ((2 * pair) / dim);
    if (scaling?.rope_type !== "llama3") return frequency / (scaling?.factor ?? 1);
    const {
      factor,
      low_freq_factor: low,
      high_freq_factor: high,
      original_max_position_embeddings: old,
    } = scaling;
    const wavelength = (2 * Math.PI) / frequency;
    if (wavelength < old / high) return frequency;
    if (wavelength > old / low) return frequency / factor;
    const smooth = (old / wavelength - low) / (high - low);
    return ((1 - smooth) * frequency) / factor + smooth * frequency;
  });
}

function rotate(head, position, frequencies) {
  const half = frequencies.length;
  return head.map((value, index) => {
    const angle = position * frequencies[index % half];
    return (
      value * Math.cos(angle) + (index < half ? -head[index + half] : head[index - half]) * Math.sin(angle)
    );
  });
}

/** The logits after each of the last `count` of `ids`. */
export function referenceLogits({ config, tensors }, ids, count = ids.length) {
  const { hidden_size: width, num_attention_heads: heads, num_key_value_heads: keyHeads } = config;
  const [gemma, dim] = [config.model_type.startsWith("gemma"), config.head_dim ?? width / heads];
  const linear = (x, name) => {
    const [{ shape, data }, bias] = [tensors[`${name}.weight`], tensors[`${name}.bias`]];
    return range(shape[0]).map((row) => dot(x, data, row * x.length) + (bias?.data[row] ?? 0));
  };
  const norm = (x, name) => {
    const weight = tensors[`${name}.weight`]?.data;
    const root = Math.sqrt(dot(x, x) / x.length + config.rms_norm_eps);
    return weight ? x.map((value, index) => (value / root) * (weight[index] + Number(gemma))) : x;
  };
  const activate = gemma
    ? (x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))
    : (x) => x / (1 + Math.exp(-x));

  const embedding = tensors["model.embed_tokens.weight"].data;
  let states = ids.map((id) =>
    range(width).map((at) => embedding[id * width + at] * (gemma ? width ** 0.5 : 1)),
  );
  for (const layer of range(config.num_hidden_layers)) {
    const name = (part) => `model.layers.${layer}.${part}`;
    const slides = gemma && (layer + 1) % (config.sliding_window_pattern ?? 6) !== 0;
    const frequencies = slides
      ? frequenciesOf(dim, config.rope_local_base_freq)
      : frequenciesOf(dim, config.rope_theta, config.rope_scaling);
    const [q, k, v] = ["q", "k", "v"].map((part) =>
      states.map((state, position) => {
        const all = linear(norm(state, name("input_layernorm")), name(`self_attn.${part}_proj`));
        return range(all.length / dim)
          .map((head) => norm(all.slice(head * dim, (head + 1) * dim), name(`self_attn.${part}_norm`)))
          .map((head) => (part === "v" ? head : rotate(head, position, frequencies)));
      }),
    );
    const first = layer === config.num_hidden_layers - 1 ? ids.length - count : 0;
    states = states.slice(first).map((state, index) => {
      const position = first + index;
      const seen = range(position + 1).filter((key) => !slides || position - key < config.sliding_window);
      const attended = range(heads).flatMap((head) => {
        const shared = Math.floor((head * keyHeads) / heads);
        const scale = (config.query_pre_attn_scalar ?? dim) ** -0.5;
        const odds = seen.map((key) => Math.exp(dot(q[position][head], k[key][shared]) * scale));
        return range(dim).map(
          (at) => sum(seen.map((key, index) => odds[index] * v[key][shared][at])) / sum(odds),
        );
      });
      const output = linear(attended, name("self_attn.o_proj"));
      const mixed = add(state, gemma ? norm(output, name("post_attention_layernorm")) : output);
      const normed = norm(mixed, name(gemma ? "pre_feedforward_layernorm" : "post_attention_layernorm"));
      const up = linear(normed, name("mlp.up_proj"));
      const gated = linear(normed, name("mlp.gate_proj")).map((value, index) => activate(value) * up[index]);
      return add(mixed, norm(linear(gated, name("mlp.down_proj")), name("post_feedforward_layernorm")));
    });
  }
  const [head, cap] = [
    config.tie_word_embeddings ? "model.embed_tokens" : "lm_head",
    config.final_logit_softcapping,
  ];
  return states.map((state) =>
    linear(norm(state, "model.norm"), head).map((logit) => (cap ? cap * Math.tanh(logit / cap) : logit)),
  );
}

/** The largest difference, as a share of the largest expected logit. */
export function distance(found, expected) {
  if (found.length !== expected.length) return Infinity;
  const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return largest(expected.map((value, index) => value - found[index])) / largest(expected);
}
