"""Writes SmolLM2's folder, the first argument, as a GGUF file of float16, the second."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, target = Path(sys.argv[1]), sys.argv[2]
config, tokenizer, names = (
    json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
    for name in ["config", "tokenizer", "tokenizer_config"]
)
heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["id"] for token in tokenizer["added_tokens"]}

writer = gguf.GGUFWriter(target, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["attn_q"])
writer.add_head_count_kv(heads["attn_k"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if id in special else gguf.TokenType.NORMAL for id in range(len(tokens))]
)
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_chat_template(names["chat_template"])

data = np.fromfile(folder / "model.safetensors", np.uint8)
start = 8 + int(data[:8].view(np.uint64)[0])
renamer = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for original, entry in json.loads(data[8:start].tobytes()).items():
    if name := renamer.get_name(original, try_suffixes=[".weight"]):
        first, last = entry["data_offsets"]
        bits = data[start + first : start + last].view(np.uint16).astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):
            # The rows that rope turns together become neighbours.
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(name, values.astype(np.float16) if values.ndim == 2 else values)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
