"""Runs one test, and holds the assertions that need no NumPy."""

import gc
import importlib
import inspect
from contextlib import contextmanager

import probe
import sluice_gpu as sg
from pyodide.ffi import can_run_sync


async def run(module, name):
    """A test must also leave no GPU memory in use."""
    test = getattr(importlib.import_module(module), name)
    # What is frozen is not searched again, which keeps the collections quick.
    gc.collect()
    gc.freeze()
    before = sg.stats()["live_bytes"]
    if inspect.isawaitable(result := test()):
        await result
    await sg.sync()
    gc.collect()
    equal(sg.stats()["live_bytes"], before)


def unsuspended(body):
    """The result of `body`, run where Python cannot wait for the GPU."""
    outcome = []

    def run():
        assert not can_run_sync()
        try:
            outcome.extend([body(), None])
        except Exception as error:  # noqa: BLE001
            outcome.extend([None, error])

    probe.callSync(run)
    if outcome[1]:
        raise outcome.pop()
    return outcome[0]


def fail():
    raise AssertionError("on purpose")


def equal(actual, expected):
    """By `repr`, so that 1, 1.0 and True differ."""
    assert repr(actual) == repr(expected), f"{actual!r} is not {expected!r}"


@contextmanager
def raises(kind, *words, code=None):
    try:
        yield
    except kind as error:
        assert all(word in str(error) for word in words), f"{error!r} lacks one of {words}"
        assert code is None or (isinstance(error, sg.SluiceError) and error.code == code), repr(error)
    else:
        raise AssertionError(f"{kind.__name__} was not raised")
