"""Python's operators, against NumPy's."""

import operator as op

import numpy as np
import sluice_gpu as sg
from oracle import close, random, same
from support import equal, raises

ARITHMETIC = [op.add, op.sub, op.mul, op.truediv, op.pow]
COMPARISONS = [op.lt, op.le, op.gt, op.ge, op.eq, op.ne]


async def test_arithmetic_takes_tensors_arrays_lists_and_numbers_on_either_side():
    a, b = abs(random(2, 3)) + 0.5, abs(random(3)) + 0.5
    x = sg.tensor(a)
    for function in ARITHMETIC:
        for ours, theirs in [(sg.tensor(b), b), (b, b), (b.tolist(), b), (2, 2), (0.5, 0.5), (b[0], b[0])]:
            await close(function(x, ours), function(a, theirs), (function, ours))
            await close(function(ours, x), function(theirs, a), (ours, function))
    await same(x**2, a**2)
    await same(-x, -a)
    await same(+x, a)
    await same(abs(-x), a)


async def test_numbers_change_the_dtype_as_in_numpy():
    for a in [np.uint8([200, 3]), np.int32([16777, -3]), np.array([True, False])]:
        x = sg.tensor(a)
        for number in [2, 2.0, 0.5, True]:
            await same(x * number, a * number, label=(a, number))
        for number in [2, 2.0]:
            await same(number - x, number - a, label=(number, a))
    big = np.int32([16777217])
    await same(sg.tensor(big) + 1, big + 1)
    await same(1 - sg.tensor(big), 1 - big)
    await same(sg.tensor(big) == 16777216.0, [False])
    await same(sg.ones(1) * 2**60, np.float32([2**60]))


async def test_a_numpy_scalar_widens_bytes_as_in_numpy():
    a = np.uint8([200, 3])
    x = sg.tensor(a)
    equal(await (x * np.int32(2)).tolist(), [400, 6])
    for kind, dtype in [
        *[(kind, "int32") for kind in (np.int8, np.int16, np.int32, np.int64)],
        *[(kind, "uint32") for kind in (np.uint16, np.uint32, np.uint64)],
        (np.uint8, "uint8"),
        (np.float32, "float32"),
    ]:
        number = kind(100)
        for function in [op.add, op.mul]:
            await same(function(x, number), function(a, number), dtype, (function, kind))
            await same(function(number, x), function(number, a), dtype, (kind, function))
        await same(x.maximum(number), np.maximum(a, number), dtype, kind)
        await same(x.clamp(number), a.clip(number), dtype, kind)
        await same(sg.where(x > number, x, number), np.where(a > number, a, number), dtype, kind)
    await same(x - np.int32(201), a - np.int32(201))
    await same(np.int64(-1) - x, np.int64(-1) - a)
    await same(x ** np.int32(2), a ** np.int32(2))
    await same(sg.tensor(np.uint32([2**31])) + np.int64(1), np.uint32([2**31 + 1]))
    x += np.int64(1)
    await same(x, a + 1)


async def test_comparisons_treat_nan_as_numpy_does():
    a, b = np.float32([1, 2, 3, np.nan]), np.float32([2, 2, 2, 2])
    x = sg.tensor(a)
    for function in COMPARISONS:
        await same(function(x, sg.tensor(b)), function(a, b), label=function)
        await same(function(b, x), function(b, a), label=function)
        await same(function(2, x), function(2, a), label=function)
    assert (x == None) is False and (x != "text") is True


async def test_masks_combine():
    a, b = np.array([True, True, False, False]), np.array([True, False, True, False])
    for function in [op.and_, op.or_, op.xor]:
        await same(function(sg.tensor(a), b), function(a, b), label=function)
        await same(function(True, sg.tensor(b)), function(True, b), label=function)
    await same(~sg.tensor(a), ~a)
    for call in [lambda: sg.ones(2) & 1, lambda: sg.arange(2) | 1.0, lambda: ~sg.ones(2)]:
        with raises(TypeError, "integers and bool"):
            call()


async def test_floor_division_remainders_and_bits_work_on_either_side_and_in_place():
    a, b = np.int32([16777217, 2000000001, -7]), np.int32([1, 3, 2])
    for name in ["floordiv", "mod", "and", "or", "xor", "lshift", "rshift"]:
        function, in_place = getattr(op, f"__{name}__"), getattr(op, f"__i{name}__")
        for other in [sg.tensor(b), b, b.tolist()]:
            await same(function(sg.tensor(a), other), function(a, b), label=name)
        await same(function(a, sg.tensor(b)), function(a, b), label=name)
        await same(function(-9, sg.tensor(b)), function(-9, b), label=name)
        x = sg.tensor(a)
        assert in_place(x, 3) is x
        await same(x, function(a, 3), label=name)
    await same(~sg.tensor(a), ~a)
    for ours, theirs in zip(
        divmod(sg.tensor([7.5, -7.5]), 2), divmod(np.float32([7.5, -7.5]), 2), strict=True
    ):
        await same(ours, theirs)


async def test_matmul_takes_arrays_on_either_side():
    a, b = random(2, 5, 3), random(3, 4)
    await close(sg.tensor(a) @ b, a @ b)
    await close(a @ sg.tensor(b), a @ b)
    await close(sg.tensor(b).T @ sg.tensor(b[:, 0]), b.T @ b[:, 0])


async def test_augmented_assignment_works_in_place():
    for function in [op.iadd, op.isub, op.imul, op.itruediv, op.ipow]:
        a = np.float32([1, 2, 3])
        x = sg.tensor(a)
        earlier = x[:]
        assert function(x, 2) is x
        await same(earlier, a)
        await close(x, function(a, 2), function)
    with raises(TypeError, "float32", "int32"):
        op.iadd(sg.arange(2), 0.5)
    with raises(ValueError):
        op.iadd(sg.ones(2), sg.ones((2, 2)))


def test_errors_carry_the_message_and_the_code():
    with raises(ValueError, "[2, 3]", "[4]", code="invalid-argument"):
        sg.ones((2, 3)) + sg.ones(4)
    with raises(TypeError, "str"):
        sg.ones(2) + "1"
    with raises(ValueError, "axis"):
        sg.ones(2).sum(axis=1)
