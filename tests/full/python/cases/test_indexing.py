"""Reading and writing by key, against NumPy."""

import numpy as np
import sluice_gpu as sg
from oracle import same
from support import raises

A = np.arange(60, dtype="float32").reshape(3, 4, 5)
s = np.s_
KEYS = [
    *[1, -1, np.int64(2), (), ..., None, s[1, 2, 3], s[:, 1], s[..., -2], s[None, 1, ..., None]],
    *[s[1:], s[:-1, 1:3], s[-99:99], s[2:1], s[5:], s[-9::-1], s[:, 2:3:7], s[1:0:-1]],
    *[s[::2], s[::-1], s[:, ::-1, 1::2], s[1, 3:0:-2], s[..., -2::-3], s[None, ::-1, 0]],
    *[[2, 0], [], [-1], s[:, [3, 0]], s[:, :, np.array([[0, 1], [4, 2]])], s[::-1, np.uint8([1, 2]), 1:]],
    *[s[[0, 2], [1, -1]], s[:, [[0], [1]], [1, 2, -1]], s[[0, 1], :, [2, 3]], s[[0, 1], [1, 2], [2, 3]]],
    *[s[1, :, [2, 3]], s[:, 1, [2, 3]], s[:, [1, 2], None, 0], s[:, [0, 1], ..., [2, 3]], s[0, [1, 2]]],
]


async def test_a_key_selects_what_numpy_selects():
    x = sg.tensor(A)
    for key in KEYS:
        await same(x[key], A[key], label=key)


async def test_a_key_assigns_what_numpy_assigns():
    for key in KEYS:
        shape = A[key].shape
        for value in [-1, -np.arange(A[key].size, dtype="float32").reshape(shape)]:
            x, expected = sg.tensor(A), A.copy()
            x[key] = expected[key] = value
            await same(x, expected, label=key)


async def test_a_value_is_broadcast_cast_and_may_overlap():
    a = np.arange(12, dtype="int32").reshape(3, 4)
    x = sg.tensor(a)
    for each in (x, a):
        each[1:] = each[:-1]
        each[:, ::-1] = each
        each[:2] = [1, 16777217, 3, 4]
        each[2] = np.float32([[1.5, 2.5, -3.5, 4]])
        each[0, 0] = 2.5
        each[:, 2] += 10
    await same(x, a)
    with raises(ValueError):
        x[0] = [1, 2]


async def test_a_mask_assigns():
    x, a = sg.tensor(A), A.copy()
    for each in (x, a):
        each[each > 50] = 0
        each[[True, False, False]] = np.arange(5)
    await same(x, a)
    with raises(IndexError, "mask"):
        x[np.array([True])] = 0


async def test_a_tensor_indexes_and_its_stray_indices_touch_nothing():
    a = A[0].copy()
    x = sg.tensor(a)
    await same(x[sg.arange(4), x.argmax(1)], a[np.arange(4), a.argmax(1)])
    rows, columns = sg.tensor([0, 1, 9], int), sg.tensor([5, -1, 0], int)
    await same(x[rows, columns], np.float32([np.nan, a[1, -1], np.nan]))
    x[rows, columns] = a[1, -1] = -1
    await same(x, a)


async def test_iteration_gives_the_rows():
    for row, expected in zip(sg.tensor(A), A, strict=True):
        await same(row, expected)


def test_a_bad_key_is_an_index_error():
    x = sg.tensor(A)
    for key in [
        3,
        -4,
        s[0, 0, 0, 0],
        s[..., ...],
        [3],
        s[:, np.array([-5])],
        1.0,
        "a",
        np.float32([1]),
        sg.ones(1),
    ]:
        with raises(IndexError):
            x[key]
    with raises(ValueError, "zero"):
        x[::0]


async def test_a_value_of_64_bits_is_written_as_exactly_as_its_place_holds_it():
    for dtype, value in [
        ("int32", 16777219.0),
        ("int32", np.float64([16777219.5, -2.5])),
        ("uint32", np.int64(3_000_000_001)),
        ("float32", np.int64([1, 2**40])),
        ("uint32", np.int64([-1, 2])),
        ("uint8", np.int64([300, 2])),
    ]:
        x, expected = sg.zeros(2, dtype), np.zeros(2, dtype)
        x[:] = expected[:] = value
        await same(x, expected, label=value)
