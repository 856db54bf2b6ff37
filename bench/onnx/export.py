"""Writes the ONNX suite's files: PyTorch's exports of networks with random weights, feeds, and expected outputs.

It needs torch, torchvision, transformers, onnx and onnxruntime. Name models to write only those.
"""

import argparse
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
import torchvision
import transformers
from onnxruntime.quantization import quantize_dynamic

# As in job.ts.
MODELS = Path("/tmp/sluice-onnx-models")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("models", nargs="*")
parser.add_argument("--small", action="store_true", help="sizes for a software adapter")
parser.add_argument("--piper", type=Path, help="a voice's .onnx file, without which that row is left out")
options = parser.parse_args()
random = np.random.default_rng(0)
Feeds = dict[str, Any]
# The other attention exports nodes that ONNX Runtime runs on the CPU.
EAGER = {"attn_implementation": "eager"}


def export(name: str, network: Any, example: Feeds, free: dict[int, str]) -> None:
    tensors = {key: torch.from_numpy(value) for key, value in example.items()}
    settings = {
        "input_names": list(example),
        "dynamic_axes": dict.fromkeys(example, free),
        "opset_version": 17,
    }
    torch.onnx.export(
        First(network, list(example)).eval(),
        tuple(tensors.values()),
        MODELS / f"{name}.onnx",
        dynamo=False,
        **settings,
    )


class First(torch.nn.Module):  # type: ignore[misc]
    """A network that takes its inputs in order, and gives only its first output."""

    def __init__(self, network: Any, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, *inputs: Any) -> Any:
        feeds = dict(zip(self.names, inputs, strict=True))
        is_text = "attention_mask" in feeds
        if is_text:
            # ONNX Runtime has no GPU kernels for the way that transformers builds this, and so could not capture it.
            feeds["attention_mask"] = (feeds["attention_mask"].float()[:, None, None] - 1) * 1e30
        result = self.network(**feeds)
        if is_text:
            # An embedding, as the hand-written port in the models suite gives.
            return torch.nn.functional.normalize(result[0].mean(1))
        return result if isinstance(result, torch.Tensor) else result[0]


def write_row(model: str, row: str, all_feeds: list[Feeds], share: float = 1e-3) -> None:
    def save(suffix: str, array: Any) -> str:
        array.tofile(MODELS / f"{model}-{row}-{suffix}.bin")
        return f"{model}-{row}-{suffix}.bin"

    listed = [
        {
            name: {"type": str(it.dtype), "shape": it.shape, "file": save(f"{at}-{name}", it)}
            for name, it in feeds.items()
        }
        for at, feeds in enumerate(all_feeds)
    ]
    expected = onnxruntime.InferenceSession(MODELS / f"{model}.onnx").run(None, all_feeds[-1])[0]
    (MODELS / f"{model}-{row}.json").write_text(
        json.dumps({"feeds": listed, "expected": save("expected", expected), "share": share})
    )


def minilm() -> None:
    sizes = (512, 64, 2, 2, 128) if options.small else (30522, 384, 6, 12, 1536)
    names = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")

    def text(batch: int, length: int) -> Feeds:
        ids = random.integers(0, sizes[0], (min(batch, 2) if options.small else batch, length))
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}

    network = transformers.BertModel(transformers.BertConfig(**dict(zip(names, sizes, strict=True)), **EAGER))
    export("minilm", network, text(2, 8), {0: "batch", 1: "length"})
    quantize_dynamic(MODELS / "minilm.onnx", MODELS / "minilm-q8.onnx", per_channel=True, reduce_range=True)
    write_row("minilm", "1x16", [text(1, 16)])
    write_row("minilm", "32x128", [text(32, 128)])
    write_row("minilm", "lengths", [text(1, length) for length in range(8, 72)])
    # More than Sluice remembers, so that it replays none.
    write_row("minilm", "unseen", [text(1, length) for length in random.permutation(range(4, 268))])
    # A last bit can move an activation to the next of its 256 levels.
    write_row("minilm-q8", "1x16", [text(1, 16)], 0.05)


def piper() -> None:
    if options.piper:
        shutil.copy(options.piper, MODELS / "piper.onnx")
        ids = random.integers(14, 60, (1, 4 if options.small else 100))
        # With scales of zero it draws no noise.
        feeds = {
            "input": ids,
            "input_lengths": np.array([ids.size]),
            "scales": np.array([0, 1, 0], np.float32),
        }
        write_row("piper", "sentence", [feeds], 0.01)


def batched(name: str, network: Any, key: str, *shape: int) -> None:
    def feeds(batch: int) -> Feeds:
        return {key: random.standard_normal((batch, *shape), np.float32)}

    if any(isinstance(layer, torch.nn.BatchNorm2d) for layer in network.modules()):
        # With untrained statistics, activations die out or blow up.
        torch.optim.swa_utils.update_bn([torch.from_numpy(feeds(4)[key])], network)
    export(name, network, feeds(2), {0: "batch"})
    write_row(name, "1", [feeds(1)])
    write_row(name, "16", [feeds(2 if options.small else 16)])


def vit() -> None:
    small = {
        "image_size": SIDE,
        "hidden_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 128,
    }
    config = transformers.ViTConfig(num_labels=1000, **EAGER, **(small if options.small else {}))
    batched("vit", transformers.ViTForImageClassification(config), "pixel_values", 3, SIDE, SIDE)


def whisper() -> None:
    width, layers, positions = (64, 2, 50) if options.small else (512, 6, 1500)
    sizes = {
        "d_model": width,
        "encoder_layers": layers,
        "encoder_ffn_dim": 4 * width,
        "max_source_positions": positions,
    }
    config = transformers.WhisperConfig(
        encoder_attention_heads=8, decoder_attention_heads=8, decoder_layers=0, **sizes
    )
    batched("whisper", transformers.WhisperModel(config).encoder, "input_features", 80, 2 * positions)


SIDE = 64 if options.small else 224
WRITERS: dict[str, Callable[[], None]] = {
    "minilm": minilm,
    "piper": piper,
    "resnet": lambda: batched("resnet", torchvision.models.resnet50(), "x", 3, SIDE, SIDE),
    "mobilenet": lambda: batched("mobilenet", torchvision.models.mobilenet_v3_large(), "x", 3, SIDE, SIDE),
    "vit": vit,
    "whisper": whisper,
}
MODELS.mkdir(exist_ok=True)
for chosen in options.models or WRITERS:
    torch.manual_seed(0)
    WRITERS[chosen]()
