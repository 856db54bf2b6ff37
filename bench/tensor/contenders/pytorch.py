"""Runs the tensor suite's ops with PyTorch on CUDA, answering each line of JSON with another."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

# As in job.ts. Layer norm's default epsilon is the suite's.
CHAIN_OFFSET = 0.25

OPS: dict[str, Callable[..., torch.Tensor]] = {
    "matmul": torch.matmul,
    "linear": functional.linear,
    "matvec": functional.linear,
    "add": torch.add,
    "tiny": torch.add,
    "chain": lambda a, b: ((a * b + CHAIN_OFFSET).relu() - b).sigmoid(),
    "softmax": lambda x: x.softmax(-1),
    "layerNorm": lambda x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    "sumAll": lambda x: x.sum(),
    "sumRows": lambda x: x.sum(1),
    "sumColumns": lambda x: x.sum(0),
    "transpose": lambda x: x.t().contiguous(),
    "conv2d": lambda image, weight: functional.conv2d(image, weight, padding=1),
}


class Bench:
    """Holds one job at a time. Each public method is a request."""

    def start(self) -> None:
        if not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device.")
        # TF32 keeps ten bits of each operand, so it is not the same work.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        torch.set_grad_enabled(False)

    def load(self, op: str, inputs: list[dict[str, Any]]) -> None:
        self.op = OPS[op]
        self.inputs = [read_tensor(each["path"], each["shape"]) for each in inputs]

    def run(self, count: int) -> float:
        """Returns milliseconds, the final wait included."""
        op, inputs = self.op, self.inputs
        start = time.perf_counter()
        for _ in range(count):
            self.output = op(*inputs)
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1000

    def save(self, path: str) -> None:
        Path(path).write_bytes(self.output.cpu().numpy().tobytes())


def read_tensor(path: str, shape: list[int]) -> torch.Tensor:
    data = bytearray(Path(path).read_bytes())
    return torch.frombuffer(data, dtype=torch.float32).reshape(shape).cuda()


def main() -> None:
    bench = Bench()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            reply = {"value": getattr(bench, method)(**arguments)}
        except Exception as error:  # noqa: BLE001 (one op's failure must not cost the later rows)
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
