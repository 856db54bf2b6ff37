"""The warnings where a write reaches other names than it would in NumPy."""

import warnings

import numpy as np
import sluice_gpu as sg
from support import equal


def warned(code, **names):
    with warnings.catch_warnings(record=True, action="always") as caught:
        exec(code, {"np": np, "sg": sg} | names)  # noqa: S102
    assert all(each.category is RuntimeWarning and each.filename == "<string>" for each in caught), code
    return " ".join(str(each.message) for each in caught)


async def test_a_write_to_a_slice_that_nothing_reads_warns():
    x = sg.arange(6.0).reshape(2, 3)
    for code in [
        "x[0][1] = 9",
        "x[0][1] += 9",
        "x[:, 0][x[:, 1] > 0] = 9",
        "x[0][[0, 2]] = 9",
        "x.T[::2] = 9",
        "x.ravel()[4] = 9",
        "x[0].fill(9)",
        "np.split(x, 2)[0][:] = 9",
        "x.real[0] = 9",
        "z = np.fft.fft(x); z.imag[:] = 0",
        "x[0].sort()",
        "np.copyto(x[0], 9)",
        "np.add.at(x[0], [0], 9)",
        "sg.random.shuffle(x[0])",
        "np.add(x[0], 1, out=x[1])",
        "np.put(x[1], [0], 9)",
        "np.fill_diagonal(x[:, 1:], 9)",
        "for row in x: row /= 2\ndel row",
    ]:
        assert "was lost" in warned(code, x=x), code
    equal(await x.tolist(), [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]])


async def test_a_write_that_has_an_effect_does_not_warn():
    x = sg.zeros((2, 3))
    for code in [
        "x[1:] += 1; x[0, 0] += 2; x[:, ::2] *= 3; x[x > 5] -= 1; x[1, x[1] > 2] += 1",
        "row = x[0]; row[1] = 7; x[0] = row; del row",
        "y = sg.arange(4).reshape(2, 2); y[0] = 1; del y",
        "y = x[0].copy(); y[0] = 1; del y",
        "y = x[0]; y *= 2; sg.sgd(y).step(y); del y",
    ]:
        equal(warned(code, x=x), "")
    equal(await x.tolist(), [[5.0, 7.0, 0.0], [4.0, 1.0, 4.0]])


async def test_a_scalar_that_changed_under_another_name_warns_when_it_is_used():
    x, times = sg.array([1.0, 2.0]), []
    equal(warned("t = 0.0\nfor _ in range(3): t += x.max(); times.append(t)", x=x, times=times), "")
    equal(await times.pop().item(), 6.0)
    assert "another name" in warned("times[0] * 1", times=times)
    assert "another name" in warned("s = first = x[0]; s *= 2; first + 1", x=x)
    for scalar in ["np.nanmax(x)", "x.sum().astype(int)", "np.hypot(x[0], x[1])"]:
        assert "another name" in warned(f"s = first = {scalar}; s *= 2; first + 1", x=x), scalar
    equal(warned("s = first = sg.array(x.sum()); s *= 2; first + 1", x=x), "")
    with warnings.catch_warnings(action="ignore"):
        equal(await times[0].item(), 6.0)


async def test_a_scalar_that_is_updated_in_a_recorded_body_carries_over():
    total = sg.ones(2).sum()

    def step():
        nonlocal total
        total += 1

    sequence = sg.record(step)
    sequence.submit()
    sequence.submit()
    equal(await total.item(), 4.0)
