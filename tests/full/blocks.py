"""Writes, with the `gguf` package, a file of random blocks of every type, each beside its unpacked values."""

import sys

import gguf
import numpy as np

path, *types = sys.argv[1:]
random = np.random.default_rng(1)
writer = gguf.GGUFWriter(path, "test", split_max_tensors=9)
writer.add_array("words", ["a", "é"])
for name in types:
    kind = gguf.GGMLQuantizationType[name]
    _, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = random.integers(256, size=(4000, size), dtype=np.uint8)
    with np.errstate(all="ignore"):
        # Fast math may make anything of a scale that is not finite.
        blocks = blocks[np.isfinite(gguf.dequantize(blocks, kind)).all(axis=1)][:3003].reshape(1001, -1)
    writer.add_tensor(name, blocks, raw_dtype=kind)
    writer.add_tensor(f"{name} values", gguf.dequantize(blocks, kind))

floats = random.standard_normal((100, 256), dtype=np.float32)
writer.add_tensor("floats", floats)
for name in ["Q4_0", "Q8_0"]:
    kind = gguf.GGMLQuantizationType[name]
    writer.add_tensor(f"floats as {name}", gguf.quantize(floats, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
