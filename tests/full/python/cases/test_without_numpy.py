"""What works before NumPy is loaded."""

import asyncio
import copy
import ctypes
import importlib.util
import pickle
from array import array
from functools import partial

import probe
import sluice_gpu as sg
from support import equal, raises, unsuspended


async def test_lists_go_in_and_come_out():
    assert importlib.util.find_spec("numpy") is None
    x = sg.tensor([[1, -2], (3, 4)])
    equal(await (x @ x.T + 1).relu().tolist(), [[6.0, 0.0], [0.0, 26.0]])
    equal(await x.data(), array("f", [1, -2, 3, 4]))
    equal(await sg.tensor([True, False]).tolist(), [True, False])
    equal(await sg.tensor([16777217, -1], int).tolist(), [16777217, -1])
    equal(await sg.tensor(range(3), "float16").tolist(), [0.0, 1.0, 2.0])
    equal(await sg.tensor(2.5).tolist(), 2.5)
    equal(await sg.tensor([[7]], "uint8").item(), 7)
    equal(await sg.tensor([[], []]).tolist(), [[], []])
    equal(await x[[1, 0], 1].tolist(), [4.0, -2.0])


async def test_buffers_of_the_standard_library_keep_their_values():
    for data, dtype, values in [
        (b"\x00\xff\x07", "uint8", [0, 255, 7]),
        (array("h", [-3, 4]), "int32", [-3, 4]),
        (array("d", [0.5]), "float32", [0.5]),
        (memoryview(array("i", range(6)))[::-2], "int32", [5, 3, 1]),
        (memoryview(bytes(range(4))).cast("B", (2, 2)), "uint8", [[0, 1], [2, 3]]),
        (memoryview(b"\x00" + array("q", [-9]).tobytes())[1:].cast("q"), "int32", [-9]),
        ((ctypes.c_float.__ctype_be__ * 2)(1.5, -2), "float32", [1.5, -2.0]),
    ]:
        x = sg.tensor(data)
        equal((x.dtype, await x.tolist()), (dtype, values))


def test_numpy_says_what_is_missing():
    with raises(ImportError, "NumPy", "tolist"):
        sg.ones(2).numpy()


def test_bad_data_is_named():
    cyclic = []
    cyclic += [cyclic, cyclic]
    for data, kind, word in [
        ([[1, 2], [3]], ValueError, "ragged"),
        ([1, [2]], ValueError, "ragged"),
        ([[1], 2], ValueError, "ragged"),
        (cyclic, ValueError, "cyclic"),
        (["a"], TypeError, "str"),
        ([1j], TypeError, "complex"),
        ([None], TypeError, "NoneType"),
        ("12", TypeError, "str"),
        ({1: 2}, TypeError, "dict"),
    ]:
        with raises(kind, word):
            sg.tensor(data)
    with raises(ValueError, "float128", code="invalid-argument"):
        sg.zeros(2, "float128")
    with raises(TypeError, "Tensor"):
        sg.Tensor([1])


def test_a_tensor_describes_itself():
    x = sg.zeros((2, 3), "int32")
    equal((x.shape, x.dtype, x.ndim, x.size, len(x)), ((2, 3), "int32", 2, 6, 2))
    equal(repr(x), "Tensor(shape=(2, 3), dtype=int32)")
    x.dispose()
    x.dispose()
    equal(repr(x), "Tensor(disposed)")
    with raises(RuntimeError, code="disposed"):
        x + 1


def test_a_value_that_is_on_the_gpu_is_never_guessed():
    for convert in (bool, float, int):
        equal(convert(sg.ones(1)), convert(1))
        with raises(TypeError, "await"):
            unsuspended(partial(convert, sg.ones(1)))
    with raises(TypeError, "no length"):
        len(sg.ones(()))
    with raises(ValueError, "one element"):
        sg.ones(2).item()


async def test_a_copy_is_a_tensor_of_its_own():
    x = sg.tensor([1, 2])
    copies = [copy.copy(x), copy.deepcopy(x)]
    with raises(TypeError, "pickled"):
        pickle.dumps(x)
    x[0] = 9
    del x
    equal([await each.tolist() for each in copies], [[1.0, 2.0]] * 2)


async def test_reads_start_at_the_call():
    x = sg.tensor([1])
    first = x.tolist()
    x += 1
    equal(await asyncio.gather(x.tolist(), first), [[2.0], [1.0]])


async def test_the_bridge_takes_lists_and_tuples():
    bridge = probe.bridge()
    a = bridge.allocate([[1, 2], [3, 4]], (2, 2))
    equal((await bridge.read(bridge.matmul(a, a, [2, 2], (2, 2)))).to_py().tolist(), [7.0, 10.0, 15.0, 22.0])
    bridge.clearCache()
