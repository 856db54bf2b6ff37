"""Compares tensors with what NumPy computes."""

import numpy as np

NARROWED = {"float64": "float32", "int64": "int32", "uint64": "uint32"}


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-2, 2, shape).astype("float32")


async def _read(tensor, expected, dtype, label):
    actual = await tensor.numpy()
    dtype = dtype or NARROWED.get(expected.dtype.name, expected.dtype.name)
    found = (tensor.shape, actual.shape, tensor.dtype, actual.dtype.name)
    assert found == (expected.shape, expected.shape, dtype, dtype), (
        f"{label}: {found}, not {expected.shape} {dtype}"
    )
    return actual


async def same(tensor, expected, dtype=None, label=""):
    expected = np.asarray(expected)
    np.testing.assert_array_equal(await _read(tensor, expected, dtype, label), expected, str(label))


async def close(tensor, expected, label="", tolerance=1e-5):
    expected = np.asarray(expected)
    actual = await _read(tensor, expected, None, label)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=str(label))
