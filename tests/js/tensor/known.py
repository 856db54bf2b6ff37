"""Writes known.json: what NumPy and PyTorch give for small calls, to hold the tests' reference to.

python known.py [cases for each family] > known.json
"""

import json
import math
import random
import re
import sys

import numpy as np
import torch
from torch.nn import functional

rng = random.Random(14)
CASES = int(sys.argv[1]) if len(sys.argv) > 1 else 2
rows = []


class Operand(dict):
    """known.test.js makes the same elements from the same members."""

    def array(self):
        if "values" in self:
            return np.array(self["values"], self["dtype"]).reshape(self["shape"])
        return ((np.arange(math.prod(self["shape"])) * 37 % 23 - 10.5) / 8).reshape(self["shape"])


def of(*shape):
    return Operand(shape=shape)


def known(name, compute, *given):
    """Keeps a call of `name`, unless `compute` refuses the same arguments."""
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(compute(*(x.array() if isinstance(x, Operand) else x for x in given)))
    except RuntimeError:
        return
    values = [x if isinstance(x, int) else f"{x:.7g}" for x in (result + 0).ravel().tolist()]
    rows.append([name, given, result.shape, " ".join(map(str, values))])


def snake(name):
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)


def by_torch(function):
    def call(*given):
        *rest, options = given if isinstance(given[-1], dict) else (*given, {})
        tensors = (torch.from_numpy(x) if isinstance(x, np.ndarray) else x for x in rest)
        return function(*tensors, **{snake(name): value for name, value in options.items()})

    return call


def functions():
    names = "round trunc sign reciprocal square log1p expm1 log2 log10 tan asin acos atan sinh cosh isFinite"
    x = Operand(shape=[7], dtype="float64", values=[-4, -1.5, -0.25, 0.5, 1, 2.5, 7])
    for name in names.split():
        known(name, getattr(np, name.lower()), x)
    for name in ["softplus", "leakyRelu", "elu", "hardSigmoid", "hardSwish"]:
        known(name, by_torch(getattr(functional, name.lower(), functional.leaky_relu)), x)
    renamed = {"floorDiv": "floor_divide", "shiftLeft": "left_shift", "shiftRight": "right_shift"}
    exact = (
        "floorDiv mod shiftLeft shiftRight bitwiseAnd bitwiseOr bitwiseXor logicalAnd logicalOr logicalXor"
    )
    for dtype, values, names in [
        ("int32", [-(2**31), -1, 0, 3, 32], exact),
        ("int8", [-128, -1, 3, 8], "floorDiv mod shiftLeft shiftRight"),
        ("float64", [-7.5, -2, 0, 0.75], "floorDiv mod atan2 notEqual lessEqual greaterEqual"),
    ]:
        a, b = (
            Operand(shape=shape, dtype=dtype, values=values) for shape in ([len(values), 1], [len(values)])
        )
        for name in names.split():
            known(name, getattr(np, renamed.get(name, snake(name))), a, b)


def arrays():
    x = of(2, 3, 2)
    known("prod", lambda x, axes: x.prod(tuple(axes)), x, [0, 2])
    known("norm", lambda x, axis: np.linalg.norm(x, axis=axis), x, 1)
    known("logSumExp", by_torch(torch.logsumexp), x, [0, 1], True)
    known("logSoftmax", by_torch(torch.log_softmax), x, 1)
    for name, function in [("variance", np.var), ("std", np.std)]:
        known(name, lambda x, axis, keep, ddof, f=function: f(x, axis, None, None, ddof, keep), x, 1, True, 1)
    for name, *given in [
        ("flip", [0, -1]),
        ("roll", 5),
        ("roll", [1, -4], [2, 1]),
        ("roll", [1, 3], 1),
        ("tile", [2, 1, 1, 1]),
        ("tile", 2),
        ("repeat", 2, 1),
        ("repeat", 2),
        ("tril", -1),
        ("triu", 1),
    ]:
        known(name, getattr(np, name), x, *given)
    known("unsqueeze", np.expand_dims, x, [-1, 1])
    known("flatten", by_torch(torch.flatten), x, 1)
    for mode in ["constant", "reflect", "edge", "wrap"]:
        known(
            "pad",
            lambda x, widths, options: np.pad(x, widths, **options),
            of(1, 3),
            [[1, 0], [5, 4]],
            {"mode": mode},
        )
    known("eye", np.eye, 2, 4, 1)
    for count, endpoint in [(1, True), (4, True), (4, False)]:
        known("linspace", np.linspace, -1, 2.5, count, endpoint)
    for equation, *shapes in [
        ("ii", [3, 3]),
        ("iji->ji", [2, 3, 2]),
        ("bA,Ac", [2, 3], [3, 2]),
        ("j...a,...j", [3, 2, 1, 2], [2, 3]),
        ("ij,ij,k->ki", [2, 1], [2, 3], [2]),
    ]:
        known("einsum", np.einsum, equation, *(of(*shape) for shape in shapes))


def layers():
    def pair(low, high):
        return [rng.randint(low, high), rng.randint(low, high)]

    groups = rng.randint(1, 2)
    common = {"stride": pair(1, 3), "padding": pair(0, 2), "dilation": pair(1, 2)}
    more = {**common, "outputPadding": [rng.randrange(stride) for stride in common["stride"]]}
    for name, options, weights, sides in [
        ("conv", common, [groups, 2], pair(4, 6)),
        ("convTranspose", more, [2 * groups, 1], pair(2, 3)),
    ]:
        size = pair(1, 3)
        for rank in [1, 2]:
            settings = {key: value if rank == 2 else value[0] for key, value in options.items()}
            given = of(1, 2 * groups, *sides[:rank]), of(*weights, *size[:rank]), of(groups)
            function = getattr(functional, snake(f"{name}{rank}d"))
            known(f"{name}{rank}d", by_torch(function), *given, {**settings, "groups": groups})
    x, size = of(1, 1, *pair(2, 7)), pair(2, 4)
    window = {"stride": pair(1, 3), "padding": pair(0, 1), "ceilMode": rng.random() < 0.7}
    known("maxPool2d", by_torch(functional.max_pool2d), x, size, {**window, "dilation": pair(1, 2)})
    for counted in [True, False]:
        known("avgPool2d", by_torch(functional.avg_pool2d), x, size, {**window, "countIncludePad": counted})
    most = 4 + CASES // 10
    image, size = of(1, 1, *pair(1, 2 * most)), pair(2, most)
    known("resize", lambda x, size: functional.interpolate(torch.from_numpy(x).float(), size), image, size)
    for mode in ["bilinear", "bicubic"]:
        for flags in range(4):
            options = {"mode": mode, "antialias": flags % 2 > 0, "alignCorners": flags > 1}
            known("resize", by_torch(functional.interpolate), image, size, options)


functions()
arrays()
known("conv1d", by_torch(functional.conv1d), of(1, 1, 5), of(1, 1, 4), None, {"padding": "same"})
known("groupNorm", by_torch(functional.group_norm), of(2, 4, 2), 2, of(4), of(4))
positive = Operand(shape=[3], dtype="float64", values=[1, 0.5, 3])
known("batchNorm", by_torch(functional.batch_norm), of(2, 3, 2), of(3), positive, of(3), positive)
for _ in range(CASES):
    layers()
print("[\n" + ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows) + "\n]")
