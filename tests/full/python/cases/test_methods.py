"""Each tensor operation, against NumPy."""

import math

import numpy as np
import sluice_gpu as sg
from numpy.lib.stride_tricks import sliding_window_view
from oracle import close, random, same
from support import equal, raises

erf = np.vectorize(math.erf)


def softmax(a, axis=-1):
    powers = np.exp(a - a.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


async def test_element_wise_functions():
    a = random(2, 3)
    for name, function in {
        **{name: getattr(np, name) for name in ["abs", "exp", "tanh", "floor", "ceil"]},
        "neg": np.negative,
        "erf": erf,
        "relu": lambda a: np.maximum(a, 0),
        "sigmoid": lambda a: 1 / (1 + np.exp(-a)),
        "silu": lambda a: a / (1 + np.exp(-a)),
        "gelu": lambda a: a / 2 * (1 + erf(a / 2**0.5)),
    }.items():
        await close(getattr(sg.tensor(a), name)(), function(a), name)
    for name, function in {"log": np.log, "sqrt": np.sqrt, "rsqrt": lambda a: a**-0.5}.items():
        await close(getattr(sg.tensor(abs(a)), name)(), function(abs(a)), name)
    for name in ["sin", "cos"]:
        # WGSL promises no more of these two.
        await close(getattr(sg.tensor(a), name)(), getattr(np, name)(a), name, tolerance=2**-11)
    x = sg.tensor(a)
    await close(x.gelu("tanh"), a / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (a + 0.044715 * a**3))))
    await same(x.maximum(a[0]), np.maximum(a, a[0]))
    await same(x.minimum(0), np.minimum(a, 0))
    await same(x.clamp(-1, 0.5), a.clip(-1, 0.5))
    await same(sg.arange(4).clamp(max=2), np.arange(4).clip(max=2))
    await same(x.astype(np.int32), a.astype(np.int32))
    await same(sg.where(x > 0, x, 0), np.where(a > 0, a, 0))
    await same(sg.where(a > 0, sg.arange(3), 2.0), np.where(a > 0, np.arange(3), 2.0))


async def test_reductions_take_axis_and_keepdims():
    a = random(2, 3, 4)
    x = sg.tensor(a)
    for name in ["sum", "mean", "max", "min", "argmax", "argmin"]:
        for options in [{}, {"axis": -1, "keepdims": True}, {"axis": 1 if "arg" in name else (0, 2)}]:
            await close(getattr(x, name)(**options), getattr(a, name)(**options), (name, options))
    await close(x.cumsum(), a.cumsum())
    await close(x.cumsum(axis=1), a.cumsum(axis=1))
    values, indices = x.topk(2)
    await same(values, -np.sort(-a)[..., :2])
    await same(indices, np.argsort(-a)[..., :2])


async def test_data_movement():
    a = random(2, 3, 4)
    x = sg.tensor(a)
    for arguments in [(4, -1), ((6, 4),), (-1,)]:
        await same(x.reshape(*arguments), a.reshape(*arguments))
    for arguments in [(), (None,), (1, 0, 2), ([0, 2, 1],)]:
        await same(x.transpose(*arguments), a.transpose(*arguments))
    await same(x.broadcast_to((2, 2, 3, 4)), np.broadcast_to(a, (2, 2, 3, 4)))
    await same(x.take([2, -3], axis=1), a.take([2, -3], axis=1))
    await same(x.slice([1, 1], [2, -1]), a[1:2, 1:-1])
    await same(sg.concat([x, a], axis=-1), np.concat([a, a], axis=-1))
    with raises(IndexError, "axis 1"):
        x.take([3], axis=1)


async def test_writes_in_place():
    x = sg.zeros((2, 3))
    x.write(np.arange(6))
    x.assign([[7, 8]], start=(1, 1))
    x.put([0], 9, axis=1)
    await same(x, np.float32([[9, 1, 2], [9, 7, 8]]))
    with raises(ValueError, "(3, 2)", "(2, 3)"):
        x.write(np.zeros((3, 2)))


async def test_creation():
    await same(sg.ones(3, bool), np.ones(3, bool))
    await same(sg.full((2, 1), -np.inf), np.full((2, 1), -np.inf))
    for arguments in [(4,), (3.0,), (5, 0, -2), (0, 1, 0.25)]:
        await same(sg.arange(*arguments), np.arange(*arguments), label=arguments)
    uniform, normal = await sg.rand(4096, seed=1).numpy(), await sg.randn((64, 64), seed=1).numpy()
    await same(sg.rand(4096, seed=1), uniform)
    assert (await sg.rand(4096, seed=2).numpy() != uniform).any()
    assert uniform.min() >= 0 and abs(uniform.mean() - 0.5) < 0.02 and abs(normal.std() - 1) < 0.05


async def test_network_layers():
    a, weight, scale, bias = random(3, 4), random(4, 4), random(4), random(4, seed=1)
    x = sg.tensor(a)
    await close(x.linear(weight, bias), a @ weight.T + bias)
    await close(x.softmax(axis=0), softmax(a, 0))
    normal = (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 0.1)
    await close(x.layer_norm(scale, bias, eps=0.1), normal * scale + bias)
    await close(x.rms_norm(scale, eps=0.1), a / np.sqrt((a * a).mean(-1, keepdims=True) + 0.1) * scale)
    angles = np.tile(np.outer(range(3), [1, 0.1]), 2)
    turned = a * np.cos(angles) + np.concat([-a[:, 2:], a[:, :2]], 1) * np.sin(angles)
    # Each element is two terms of up to 2, times a sine or a cosine.
    await close(x.rope(sg.arange(3), [1, 0.1]), turned, tolerance=4 * 2**-11)


async def test_attention():
    q, k, v = (random(1, 2, 3, 4, seed=seed) for seed in range(3))
    scores, mask = q @ k.swapaxes(-1, -2), np.array([True, False, True])
    for options, allowed, scale in [
        ({"causal": True}, np.tri(3, dtype=bool), 0.5),
        ({"mask": mask, "scale": 0.25}, mask, 0.25),
        ({"key_length": 2}, np.arange(3) < 2, 0.5),
    ]:
        expected = softmax(np.where(allowed, scores * scale, -np.inf)) @ v
        await close(sg.tensor(q).attention(k, v, **options), expected, options)


async def test_convolution_and_pooling():
    image, weight, bias = random(1, 2, 6, 7), random(2, 1, 2, 2), random(2)
    x = sg.tensor(image)
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, :, ::2, ::2]
    expected = np.einsum("nchwij,cij->nchw", windows, weight[:, 0]) + bias[:, None, None]
    await close(x.conv2d(weight, bias, stride=(2, 1), padding=1, dilation=2, groups=2), expected)
    pooled = sliding_window_view(image, (2, 3), (2, 3)).max((-1, -2))
    await same(x.max_pool2d((2, 3), stride=1), pooled)
    equal(x.max_pool2d(2, padding=1).shape, (1, 2, 4, 4))
