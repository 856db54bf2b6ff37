"""A training step in eager PyTorch, for pytorch.ts."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.nn import functional

DEVICE = "cuda"


def attention(qkv: Tensor, shape: list[int]) -> Tensor:
    batch, length, heads, dim = shape
    q, k, v = qkv.view(batch, length, 3 * heads, dim).transpose(1, 2).chunk(3, 1)
    return (
        functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        .transpose(1, 2)
        .reshape(-1, heads * dim)
    )


LAYERS: dict[str, Callable[..., Tensor]] = {
    "add": torch.add,
    "relu": functional.relu,
    "gelu": lambda x: functional.gelu(x, approximate="tanh"),
    "linear": lambda x, weight, bias: torch.addmm(bias, x, weight),
    "conv": lambda x, weight, stride: functional.conv2d(x, weight, None, stride, weight.shape[2] // 2),
    "batchNorm": lambda x, weight, bias: functional.batch_norm(x, None, None, weight, bias, training=True),
    "layerNorm": lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    "pool": lambda x: x.mean((2, 3)),
    "embed": lambda ids, tokens, places: (functional.embedding(ids, tokens) + places).flatten(0, 1),
    "attention": attention,
}


class Bench:
    """Holds one job at a time. Each public method is a request."""

    def start(self) -> None:
        if not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device.")
        # TF32 keeps ten bits of each operand, so it is not the same work.
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True

    def load(self, path: str, forms: list[tuple[list[int], bool]], calls: list[Any], rate: float) -> float:
        """Gives the first loss. A call is a layer and its arguments, among which a tensor is its number as text."""
        with open(path, "rb") as file:
            arrays = [
                numpy.fromfile(file, "int32" if whole else "float32", math.prod(shape)).reshape(shape)
                for shape, whole in forms
            ]
        self.inputs = [torch.from_numpy(array).to(DEVICE) for array in arrays]
        self.labels, self.calls = self.inputs[0].long(), calls
        # So that a tensor is freed when a program written by hand would free it.
        last_uses = {
            each: at for at, (_, given) in enumerate(calls) for each in given if isinstance(each, str)
        }
        self.ends = [[name for name, last in last_uses.items() if last == at] for at in range(len(calls))]
        params = [each.requires_grad_() for each in self.inputs[2:]]
        self.optimizer = torch.optim.AdamW(params, rate, weight_decay=0)
        self._step()
        return self.last()

    def _step(self) -> None:
        self.optimizer.zero_grad()
        values = {str(at): tensor for at, tensor in enumerate(self.inputs)}
        for at, (layer, given) in enumerate(self.calls):
            arguments = [values[each] if isinstance(each, str) else each for each in given]
            values[str(len(self.inputs) + at)] = logits = LAYERS[layer](*arguments)
            for name in self.ends[at]:
                del values[name]
        self.loss = functional.cross_entropy(logits, self.labels)
        self.loss.backward()
        self.optimizer.step()

    def run(self, count: int, memory: bool) -> float:
        """Gives milliseconds, the final wait included, or the peak of memory in MiB for each step."""
        torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        for _ in range(count):
            self._step()
        torch.cuda.synchronize()
        peak: int = torch.cuda.max_memory_allocated()
        return count * peak / 2**20 if memory else (time.perf_counter() - start) * 1000

    def last(self) -> float:
        return float(self.loss.item())
