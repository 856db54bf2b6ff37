"""The runtime's failures as Python exceptions."""


class SluiceError(Exception):
    """A failure of the runtime. Each is also a `ValueError`, a `MemoryError` or a `RuntimeError`."""

    code: str
    """The same as in JavaScript, such as `"invalid-argument"`."""


class SluiceValueError(SluiceError, ValueError):
    pass


class SluiceMemoryError(SluiceError, MemoryError):
    pass


class SluiceRuntimeError(SluiceError, RuntimeError):
    pass


def failure(code: str, message: str) -> SluiceError:
    error: SluiceError
    if code in ("invalid-argument", "out-of-range", "limit", "shader", "format"):
        error = SluiceValueError(message)
    elif code == "out-of-memory":
        error = SluiceMemoryError(message)
    else:
        error = SluiceRuntimeError(message)
    error.code = code
    return error
