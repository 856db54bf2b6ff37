"""Runs the tensor suite's ops with PyTorch on CUDA, for pytorch.ts."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import Tensor
from torch.nn import functional

DEVICE = "cuda"

# As in job.ts.
CHAIN_OFFSET = 0.25
EPSILON = 1e-5
MASK_LEVEL = -0.5

Compute = Callable[[], Tensor]

ALGEBRA: dict[str, Callable[..., Tensor]] = {
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "square": torch.square,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "silu": functional.silu,
    "gelu": lambda x: functional.gelu(x, approximate="tanh"),
    "sum": lambda x, axes: x.sum(axes, keepdim=True),
    "slice": lambda x, start, end: x[tuple(map(slice, start, end))],
    "concat": lambda a, b, axis: torch.cat((a, b), axis),
}


def formula(node: Any, inputs: list[Tensor]) -> Compute:
    if isinstance(node, int):
        return lambda: inputs[node]
    op, settings = ALGEBRA[node["op"]], node["settings"]
    parts = [formula(part, inputs) for part in node["of"]]
    return lambda: op(*[part() for part in parts], *settings)


def attention(
    job: dict[str, Any], way: str, q: Tensor, k: Tensor, v: Tensor, extra: Tensor | None
) -> Compute:
    """`extra` is what to add to the scores, if the job is by parts, and otherwise its mask."""
    if job.get("byParts"):
        scale = q.shape[3] ** -0.5
        if extra is None:
            return lambda: (q * scale @ k.mT).softmax(-1) @ v
        return lambda: (q * scale @ k.mT + extra).softmax(-1) @ v
    attend, group = functional.scaled_dot_product_attention, q.shape[1] // k.shape[1]
    mask, causal = None if extra is None else extra > MASK_LEVEL, job.get("causal", False)
    if way == "keys repeated":
        return lambda: attend(
            q, k.repeat_interleave(group, 1), v.repeat_interleave(group, 1), mask, is_causal=causal
        )
    return lambda: attend(q, k, v, mask, is_causal=causal, enable_gqa=group > 1)


def computation(job: dict[str, Any], way: str, inputs: list[Tensor]) -> Compute:
    padded: list[Any] = [*inputs, None, None, None]
    a, b, c, d = padded[:4]
    if job["op"] == "formula":
        return formula(job["formula"], inputs)
    if job["op"] == "attention":
        return attention(job, way, a, b, c, d)
    a = a.mT if job.get("transposed") == "a" else a
    b = b.mT if job.get("transposed") == "b" else b
    ops: dict[str, Compute] = {
        "matmul": lambda: torch.matmul(a, b),
        "linear": lambda: functional.linear(a, b, c),
        "matvec": lambda: functional.linear(a, b),
        "add": lambda: torch.add(a, b),
        "tiny": lambda: torch.add(a, b),
        "chain": lambda: ((a * b + CHAIN_OFFSET).relu() - b).sigmoid(),
        "softmax": lambda: a.softmax(-1),
        "layerNorm": lambda: functional.layer_norm(a, b.shape, b, c, EPSILON),
        "rmsNorm": lambda: functional.rms_norm(a, b.shape, b, EPSILON),
        "sumAll": lambda: a.sum(),
        "sumRows": lambda: a.sum(1),
        "sumColumns": lambda: a.sum(0),
        "cumsum": lambda: a.cumsum(job["axis"]),
        "argmax": lambda: a.argmax(1),
        "topk": lambda: a.topk(job["outputShape"][1]).values,
        "take": lambda: a.index_select(0, b),
        "sort": lambda: a.sort(stable=True).values,
        "argsort": lambda: a.argsort(stable=True),
        "fft": lambda: torch.view_as_real(torch.fft.fft(torch.view_as_complex(a))),
        "rfft": lambda: torch.view_as_real(torch.fft.rfft(a)),
        "scatterAdd": lambda: b.new_zeros(job["outputShape"]).index_add_(0, a, b),
        "bincount": lambda: a.bincount(b, job["outputShape"][0]),
        "transpose": lambda: a.permute(job["axes"]).contiguous(),
        "conv2d": lambda: functional.conv2d(a, b, None, job["stride"], job["padding"], 1, job["groups"]),
        "convTranspose2d": lambda: functional.conv_transpose2d(
            a, b, None, job["stride"], job["padding"], job["outputPadding"], job["groups"]
        ),
        "resize": lambda: functional.interpolate(
            a, job["outputShape"][2:], mode=job["mode"], antialias=job["antialias"]
        ),
        "maxPool": lambda: functional.max_pool2d(a, job["size"], job["stride"]),
    }
    return ops[job["op"]]


class Bench:
    """Holds the ways of one job at a time. Each public method is a request."""

    def __init__(self) -> None:
        self.stores: dict[str, Tensor] = {}
        self.ways: dict[str, Compute] = {}
        self.outputs: dict[str, Tensor] = {}

    def start(self) -> None:
        if not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device.")
        # TF32 keeps ten bits of each operand, so it is not the same work.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        torch.set_grad_enabled(False)

    def store(self, path: str, dtype: str) -> None:
        """Keeps a file's numbers on the GPU, under its path."""
        self.stores[path] = torch.from_numpy(numpy.fromfile(path, dtype)).to(DEVICE)

    def load(self, job: dict[str, Any], way: str) -> None:
        def window(store: str, start: int, shape: list[int]) -> Tensor:
            values = self.stores[store][start : start + math.prod(shape)].reshape(shape).clone()
            return values.to(getattr(torch, job["half"])) if "half" in job else values

        self.ways[way] = computation(job, way, [window(**each) for each in job["inputs"]])

    def run(self, way: str, count: int) -> float:
        """Returns milliseconds, the final wait included."""
        compute = self.ways[way]
        start = time.perf_counter()
        for _ in range(count):
            output = compute()
        torch.cuda.synchronize()
        self.outputs[way] = output
        return (time.perf_counter() - start) * 1000

    def save(self, way: str, path: str) -> None:
        self.outputs.pop(way).float().contiguous().cpu().numpy().tofile(path)
