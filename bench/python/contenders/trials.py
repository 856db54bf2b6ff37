"""The Python suite's jobs, with `sluice_gpu` and with NumPy. Each starts and ends with arrays in Python."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sluice_gpu as sg


def compute(op: str, inputs: list[Any], relu: Callable[[Any], Any]) -> Any:
    if op == "matmul":
        a, b = inputs
        return a @ b
    x, w1, b1, w2, b2, w3, b3 = inputs
    return relu(relu(x @ w1 + b1) @ w2 + b2) @ w3 + b3


class Trial:
    def __init__(self, job: Any) -> None:
        self.op: str = job.op
        self.arrays = [np.array(each.data.to_py()).reshape(list(each.shape)) for each in job.inputs]
        self.output: Any = None

    async def result(self) -> Any:
        return self.output.ravel()


class OnCpu(Trial):
    def __init__(self, job: Any) -> None:
        super().__init__(job)
        # The engine optimises a wasm function between its calls, and never during one.
        corner = self.arrays[0][:32, :32].copy()
        for _ in range(1000):
            np.maximum(corner @ corner + corner[0], 0)

    async def run(self, count: int) -> None:
        for _ in range(count):
            self.output = compute(self.op, self.arrays, lambda x: np.maximum(x, 0))


class RoundTrip(Trial):
    async def run(self, count: int) -> None:
        for _ in range(count):
            self.output = await compute(self.op, list(map(sg.tensor, self.arrays)), sg.Tensor.relu).numpy()


class Tiny(Trial):
    def __init__(self, job: Any) -> None:
        super().__init__(job)
        self.operands = list(map(sg.tensor, self.arrays))

    async def run(self, count: int) -> None:
        a, b = self.operands
        before = sg.stats()["dispatches"]
        for _ in range(count):
            self.output = (a + b).realize()
        await sg.sync()
        # A result that was dropped unread would cost nothing here.
        assert sg.stats()["dispatches"] - before >= count

    async def result(self) -> Any:
        return await self.output.numpy()
