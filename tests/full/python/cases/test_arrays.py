"""NumPy's arrays of every layout and dtype."""

from array import array

import numpy as np
import sluice_gpu as sg
from oracle import same
from support import equal, raises


async def test_any_strides_give_the_right_values():
    a = np.arange(6, dtype="float32").reshape(2, 3)
    unaligned = np.frombuffer(b"\0" + a.astype("float64").tobytes(), "float64", offset=1)
    broadcast = np.broadcast_to(np.float32([1, 2]), (3, 2))
    for view in [
        a,
        a.T,
        a[:, ::-1],
        a[:, 1],
        a[1],
        a[:0],
        a[:, :0],
        broadcast,
        unaligned,
        a[1, 1],
        np.array(7.0),
    ]:
        await same(sg.tensor(view), view, label=view)
    await same(sg.tensor(memoryview(a.T)), a.T)
    equal(await sg.tensor(a.T).tolist(), [[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]])


async def test_each_dtype_in_each_byte_order_becomes_the_nearest():
    for source, dtype, values in [
        ("f2", "float16", [1.5, -65504, np.inf]),
        ("f4", "float32", [1, np.nan, -3e38]),
        ("f8", "float32", [0.5, np.inf, -2]),
        ("i1", "int32", [-128, 127, 0]),
        ("i2", "int32", [-32768, 1, 258]),
        ("i4", "int32", [16777217, -(2**31), 1]),
        ("i8", "int32", [1, -1, 2**31 - 1]),
        ("u1", "uint8", [0, 255, 3]),
        ("u2", "uint32", [65535, 1, 258]),
        ("u4", "uint32", [2**32 - 1, 1, 258]),
        ("u8", "uint32", [2**32 - 1, 1, 258]),
        ("b1", "bool", [True, False, True]),
    ]:
        for order in "<>":
            data = np.array(values, order + source)
            await same(sg.tensor(data), data, dtype, data.dtype.str)
            await same(sg.tensor(data[::-1]), data[::-1], dtype, data.dtype.str)


async def test_a_dtype_that_is_asked_for_converts_the_values():
    await same(sg.tensor(np.uint16([1, 2, 3]), np.float16), np.float16([1, 2, 3]))
    await same(sg.tensor(np.float16([1.5]), float), np.float32([1.5]))
    await same(sg.tensor(np.array([True, False]), np.dtype("int32")), np.int32([1, 0]))
    await same(sg.tensor(np.array([2**40]), "float32"), np.float32([2**40]))
    await same(sg.tensor(sg.arange(2), np.bool_), [False, True])
    brain = sg.tensor(np.float32([1, -2, 65536]), "bfloat16")
    equal((brain.dtype, await brain.numpy()), ("bfloat16", np.float32([1, -2, 65536])))


def test_a_dtype_equals_each_way_to_give_it_and_no_other():
    names = ["float32", "float16", "int32", "uint32", "uint8", "bool"]
    for name in [*names, "bfloat16"]:
        dtype = sg.zeros(1, name).dtype
        for other in [*names, "float64", "int64"]:
            for way in [other, np.dtype(other), np.dtype(other).type]:
                found = (dtype == way, way == dtype, dtype in [way], dtype != way)
                equal(found, (*[name == other] * 3, name != other))
        equal(
            [dtype == kind for kind in (float, int, bool)],
            [name == each for each in ("float32", "int32", "bool")],
        )
        equal((dtype == None, dtype != 1, {name: 1}[dtype], f"{dtype}"), (False, True, 1, name))
    assert sg.zeros(1, np.intc).dtype == np.long and sg.zeros(1, np.uintc).dtype == np.ulong
    assert np.zeros(1, sg.ones(1).dtype).dtype == np.float32


async def test_a_range_of_integers_from_fractions_is_as_in_numpy():
    equal(await sg.arange(-1.5, 2, dtype="int32").tolist(), [-1, 0, 1, 2])
    ranges = [
        (2.5,),
        (0.5, 4),
        (0, 3, 0.5),
        (0.7, 9, 1.5),
        (5.5, 0.5, -1.25),
        (1.5, 1),
        (2**24 + 1.5, 2**24 + 4),
    ]
    for arguments in ranges:
        for dtype in ["int32", np.uint32]:
            await same(
                sg.arange(*arguments, dtype=dtype), np.arange(*arguments, dtype=dtype), label=arguments
            )
    await same(sg.arange(0.5, 9, 2.5, "uint8"), np.arange(0.5, 9, 2.5, "uint8"))
    await same(sg.arange(300, dtype="uint8"), np.arange(300).astype("uint8"))
    await same(sg.arange(3e9, 4e9, 5e8), np.arange(3e9, 4e9, 5e8))
    await same(sg.arange(2**31, 2**31 + 2, dtype="uint32"), np.uint32([2**31, 2**31 + 1]))
    await same(sg.arange(2.5, -3, -1, int), np.arange(2.5, -3, -1, int))
    with raises(ValueError, "int32", code="out-of-range"):
        sg.arange(2**31 - 1.5, 2**31 + 2, dtype="int32")


async def test_bytes_viewed_as_bool_are_true_or_false():
    flags = np.uint8([2, 0, 255]).view(bool)
    equal(await sg.tensor(flags).data(), array("B", [1, 0, 1]))


async def test_lists_may_hold_arrays_and_numpy_scalars():
    await same(sg.tensor([np.int32([1, 2]), np.int32([3, 4])]), [[1, 2], [3, 4]])
    await same(sg.tensor([np.float32(0.5), np.int64(2)]), [0.5, 2])
    await same(sg.tensor([np.True_, False]), [True, False])
    await same(sg.zeros((np.int64(2), 1)).reshape(np.array([1, 2])), np.zeros((1, 2)))


def test_an_integer_that_does_not_fit_is_refused():
    with raises(ValueError, "4294967301", code="out-of-range"):
        sg.tensor(np.array([4294967301]))
    with raises(ValueError, "0.5", code="invalid-argument"):
        sg.tensor(np.array([0.5]), "int32")


def test_other_dtypes_are_refused_by_name():
    for dtype in ["object", "U1", "complex64", "complex128", "datetime64[s]", "longdouble", "f4,i4"]:
        data = np.zeros(1, dtype)
        with raises(TypeError, data.dtype.name):
            sg.tensor(data)


async def test_a_read_gives_an_array_of_its_own():
    x = sg.ones((2, 2))
    first = await x.numpy()
    first[0, 0] = 5
    assert first.flags.owndata and first.flags.c_contiguous
    await same(x, np.ones((2, 2)))


def test_the_shape_and_the_dtype_cannot_be_set():
    x = sg.arange(6)
    with raises(AttributeError, "shape"):
        x.shape = (2, 3)
    with raises(AttributeError, "dtype"):
        x.dtype = "float32"
    equal((x.shape, x.dtype), ((6,), "int32"))
