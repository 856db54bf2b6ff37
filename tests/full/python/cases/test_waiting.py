"""Reads with no `await`: where Pyodide can suspend, and where it cannot."""

import asyncio
import math
from functools import partial

import numpy as np
import probe
import sluice_gpu as sg
from support import equal, raises, unsuspended


def test_a_tensor_of_one_element_is_a_number():
    x = sg.tensor([1.5, -4.25]).sum()
    equal((float(x), int(x), bool(x), bool(x * 0), complex(x)), (-2.75, -2, True, False, -2.75 + 0j))
    equal((f"{x:.3f}", f"{x.astype(int):+04d}", f"{x}", math.fabs(x)), ("-2.750", "-002", "-2.75", 2.75))
    equal("abc"[sg.tensor([0, 9, 1]).argmax()], "b")
    equal(int(sg.tensor([16777217], int)), 16777217)
    with raises(ValueError, "(2,)", "any()"):
        bool(sg.ones(2))
    for convert in (float, int, "{:.1f}".format):
        with raises(TypeError, "(2,)"):
            convert(sg.ones(2))
    with raises(TypeError, "integer"):
        "abc"[sg.ones(())]


def test_a_tensor_prints_and_converts_as_an_array():
    a = np.float32([[1, 2.5], [-3, 4]])
    x = sg.tensor(a)
    equal((str(x), f"{x > 2}"), (str(a), str(a > 2)))
    equal((np.asarray(x), np.array(x, "float64"), np.array([x[1], x[0]])), (a, a.astype("float64"), a[::-1]))
    equal((np.array([x.min(), x.max()]), a[x[0].argmax()], "%.1f" % x.max()), (a[1], a[1], "4.0"))  # noqa: UP031
    np.testing.assert_allclose(x, a)
    with raises(ValueError, "copy"):
        np.asarray(x, copy=False)
    read = sg.stats()["downloaded_bytes"]
    equal((repr(x), sg.stats()["downloaded_bytes"]), ("Tensor(shape=(2, 2), dtype=float32)", read))
    x.dispose()
    equal(str(x), "Tensor(disposed)")


async def test_where_python_cannot_suspend_each_says_what_to_write():
    x = sg.ones((), "int32")
    for convert in (float, int, bool, range, "{:.1f}".format):
        with raises(TypeError, "await tensor.item()"):
            unsuspended(partial(convert, x))
    with raises(TypeError, "await tensor.numpy()"):
        unsuspended(partial(np.asarray, x))
    assert "await tensor.format()" in unsuspended(partial(str, x))
    equal(await x.format(), "1")


async def test_other_tasks_run_while_one_is_suspended():
    async def read(x):
        return float(x)

    release = probe.holdReads()
    try:
        tasks = [asyncio.create_task(read(sg.full((), value))) for value in (1, 2)]
        await asyncio.sleep(0.02)
        assert not any(task.done() for task in tasks)
    finally:
        release()
    equal(await asyncio.gather(*tasks), [1.0, 2.0])


async def test_a_failure_during_the_wait_is_raised():
    other = await probe.useAnotherContext()
    try:
        x = sg.ones(1)
        other.lose()
        with raises(RuntimeError, code="device-lost"):
            float(x)
    finally:
        await other.leave()
