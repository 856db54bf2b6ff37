"""Each of NumPy's functions that takes tensors, against itself on arrays, with seeded arguments.

A case is a call as text. Its names are drawn anew for each trial: see `draw`.
"""

import inspect
import re
import warnings
import zlib

import numpy as np
import probe
import sluice_gpu as sg

NARROWED = {"float64": "float32", "float16": "float32", "int64": "int32", "complex128": "complex64"}
SPECIAL = np.float32([0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-20, 1e25, -1e25, np.inf, -np.inf, np.nan])
# These read a size, or numbers that decide what work is done.
READERS = re.compile(
    r"nonzero|argwhere|unique|bincount|compress|extract|where\(b\)|delete\(v, p\)|repeat\(v, c"
)


def draw(rng):
    def elements(shape, *dtypes):
        dtype = rng.choice(dtypes)
        if dtype == "float32":
            return (rng.integers(-24, 25, shape) / 8 + rng.choice([0, 0.01]) * rng.random(shape)).astype(
                dtype
            )
        return np.asarray(
            rng.integers(*{"int32": (-9, 10), "uint8": (0, 12), "bool": (0, 2)}[dtype], shape), dtype
        )

    def sides(rank, least=1):
        return tuple(int(side) for side in rng.integers(least, 6, rank))

    shape = sides(rng.integers(1, 4), least=0 if rng.random() < 0.15 else 1)
    smaller = tuple(side if rng.random() < 0.7 else 1 for side in shape)[rng.integers(len(shape)) :]
    every, signed, (rows, columns, length) = (
        ["float32", "int32", "uint8", "bool"],
        ["float32", "int32"],
        sides(3, 2),
    )
    axis = int(rng.integers(-len(shape), len(shape)))
    arrays = {
        # Of one shape, and of a shape that broadcasts to it: any dtype, signed, float, integer, bool.
        "x": elements(shape, *every),
        "y": elements(smaller, *every),
        "x2": elements(shape, *every),
        "r": elements(shape, *signed),
        "s": elements(smaller, *signed),
        "f": elements(shape, "float32"),
        "g": elements(smaller, "float32"),
        "i": elements(shape, "int32", "uint8"),
        "j": elements(smaller, *every[1:]),
        "b": elements(shape, "bool"),
        "holes": np.where(elements(shape, "bool"), np.float32("nan"), elements(shape, "float32")),
        "special": SPECIAL,
        "column": SPECIAL[:, None],
        # Matrices, vectors and a stack of matrices, whose sides fit for products.
        "m": elements((rows, columns), *signed),
        "n": elements((columns, length), *signed),
        "square": elements((rows, rows), *signed),
        "cube": elements((length, rows, columns), *signed),
        "v": elements(columns, *signed),
        "w": elements(columns, *signed),
        "triples": elements((rows, 3), *signed),
        "long": elements(40, *signed),
        "rising": np.cumsum(rng.integers(1, 4, columns)).astype("float32") - 5,
        # Places along `axis` and along a vector, and counts.
        "places": rng.integers(0, max(shape[axis], 1), shape).astype("int32"),
        "p": rng.integers(-columns, columns, length).astype("int32"),
        "c": rng.integers(0, 4, columns).astype("int32"),
    }
    share = rng.random()
    some = tuple(int(each) for each in rng.permutation(len(shape))[: rng.integers(1, len(shape) + 1)])
    return arrays, {
        "axis": axis,
        "axes": [None, axis, some][rng.integers(3)],
        "any_axis": [None, axis][rng.integers(2)],
        "flag": bool(rng.integers(2)),
        "k": int(rng.integers(-2, 3)),
        "shape": shape,
        "np": np,
        "pick": lambda *choices: choices[int(share * len(choices))],
    }


async def compare(ours, theirs, label, tolerance):
    if isinstance(theirs, tuple | list):
        assert isinstance(ours, tuple | list) and len(ours) == len(theirs), label
        for pair in zip(ours, theirs, strict=True):
            await compare(*pair, label, tolerance)
    elif not isinstance(ours, sg.Tensor):
        assert not isinstance(ours, np.ndarray) and ours == theirs, f"{label}: {ours!r}, not {theirs!r}"
    else:
        theirs, actual = np.asarray(theirs), await ours.numpy()
        name = theirs.dtype.name
        # Sums of bytes, and arithmetic on bool, are int32.
        dtype = "int32" if name in ("uint32", "uint64", "int8") else NARROWED.get(name, name)
        assert (actual.shape, actual.dtype.name) == (theirs.shape, dtype), (
            f"{label}: {ours!r}, not {theirs!r}"
        )
        if theirs.dtype.kind in "fc":
            np.testing.assert_allclose(actual, theirs, rtol=tolerance, atol=tolerance, err_msg=label)
        else:
            np.testing.assert_array_equal(actual, theirs.astype(dtype), label)


def evaluate(case, names):
    """The result, or for a function that works in place, its first argument."""
    result = eval(f"np.{case}", names)
    return names[re.search(r"\((\w+)", case)[1]] if result is None else result


async def try_once(case, rng, tolerance):
    """False if NumPy refuses the arguments."""
    arrays, others = draw(rng)
    used = {name: each for name, each in arrays.items() if re.search(rf"\b{name}\b", case)}
    label = f"{case} with {used} and { {key: each for key, each in others.items() if key in case} }"
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = evaluate(case, others | {name: each.copy() for name, each in used.items()})
    except (TypeError, ValueError, IndexError, ZeroDivisionError, OverflowError):
        return False
    before = sg.stats()["downloaded_bytes"]
    try:
        ours = evaluate(case, others | {name: sg.tensor(each) for name, each in used.items()})
    except Exception as error:
        raise AssertionError(f"{label}: {error!r}") from error
    await sg.sync()
    assert READERS.search(case) or sg.stats()["downloaded_bytes"] == before, f"{label} read from the GPU"
    await compare(ours, theirs, label, tolerance)
    return True


async def check(text, tolerance=2e-5):
    failures = []
    for case in cases(text):
        rng, left = np.random.default_rng([probe.seed, zlib.crc32(case.encode())]), probe.scale
        try:
            for _ in range(20 * left):
                left -= await try_once(case, rng, tolerance)
                if not left or "special" in case:
                    break
            assert left < probe.scale, f"NumPy refuses {case}"
        except AssertionError as error:
            failures.append(str(error))
    assert not failures, "\n\n".join(failures)


def cases(text):
    """Cases end at a line or a semicolon. `a|b(x)` is short for `a(x); b(x)`."""
    parts = [part.strip().partition("(") for part in re.split(r"[;\n]", text) if part.strip()]
    return [f"{name}({rest}" for names, _, rest in parts for name in names.split("|")]


ARITHMETIC = """
add|subtract|multiply|maximum|minimum|fmax|fmin(x, y); divide(r, s); floor_divide|remainder|fmod|divmod(r, s)
floor_divide|remainder|fmod(i, j); floor_divide|subtract|divide|fmod(7, r); add|multiply(x, pick(2, 2.0, True, [1]))
power(abs(f), g); power(r, pick(2, 3)); power(2, abs(i)); fmax|fmin|maximum(special, column)
equal|not_equal|less|less_equal|greater|greater_equal(x, y); less|greater_equal(pick(2.5, -1, 300), i)
logical_and|logical_or|logical_xor(x, y); logical_not(x); bitwise_and|bitwise_or|bitwise_xor(i, j); invert(j)
left_shift|right_shift(i, pick(0, 1, 3)); left_shift(1, abs(i) % 7)
absolute|negative|positive|conjugate|sign|square|floor|ceil|trunc|rint|fabs(r); reciprocal(r * 2 + 1)
isnan|isinf|isfinite|signbit(special); isnan|isinf|isfinite(x); copysign|heaviside(special, column)
add(f, g, out=f); multiply(f, g, out=f, where=b); add(i, j, dtype=np.float32); divmod(f, 2, out=(f, holes))
add(f, 1, out=i, casting="unsafe", where=f > 0); less(f, g, dtype=bool)
"""
FUNCTIONS = """
exp|exp2|expm1|sinh|cosh|tanh|arcsinh|arctan|cbrt|deg2rad|rad2deg|radians|degrees|modf(r)
sqrt|log|log2|log10|log1p|arccosh(r); arcsin|arccos|arctanh(f / 3); arctan2|hypot|logaddexp(r, s)
arcsinh|arccosh|arctanh|cbrt|modf(special); hypot|logaddexp(special, column)
"""
WAVES = "sin|cos(r); tan(f / 3)"
EXACT = "nextafter(special, column); nextafter(f, g)"
METHODS = """
add.reduce|multiply.reduce|maximum.reduce|logical_or.reduce(x, axis); logaddexp.reduce(f, axes, keepdims=flag)
add.accumulate|multiply.accumulate|minimum.accumulate|logical_and.accumulate(x, axis); subtract.outer(v, m)
add.at|subtract.at(v, p, 2); add.at(m, (p % 2, p), p); add.at(m, (slice(None), p), 1); add.at(f, b[:0].sum(), 1)
"""
REDUCTIONS = """
sum|prod|max|min|amax|amin|any|all|count_nonzero|mean|var|std|median(x, axis=axes, keepdims=flag)
sum(x, axes, np.float64, None, flag); sum|prod|max|min(r, axes, initial=2, where=b); mean|var|any|all(f, axes, where=b)
sum(m, 0, out=v * 0.5); argmax|argmin(x, any_axis, keepdims=flag); ptp(r, axes); std(m, 0, ddof=1); var(m, correction=1)
nansum|nanmean|nanmax|nanmin|nanvar|nanstd|median(holes, axes, keepdims=flag); cumsum|cumprod(x, any_axis)
cumulative_sum|cumulative_prod(x, axis=axis, include_initial=flag); trace(cube, k); average(r, axes)
average(m, 1, abs(v) + 1, flag); average(f, axes, abs(f) + 1); cov|corrcoef(m + np.arange(m.shape[1]) * 40); cov(v, w, ddof=0)
quantile(r, pick(0.3, [0, 0.25, 1]), axes, keepdims=flag); cov(m, rowvar=False, bias=flag)
percentile(r, [10, 50], axes, method=pick("lower", "higher", "nearest", "midpoint"))
bincount(c, minlength=pick(0, 9)); bincount(c, v); histogram(long, pick(1, 4, 6), density=flag); histogram(long, rising)
histogram(long, 7, (-2, 2.5), weights=long * 0.5); histogram2d(long, long[::-1], pick(4, (2, rising)), density=flag)
histogram2d(v, w, 3, [[-3, 3], [0, 6]], weights=w); histogram(v * 0); histogram_bin_edges(long, 5)
"""
MOVEMENT = """
shape|ndim|size|ravel|copy|transpose|squeeze|atleast_1d|atleast_2d|atleast_3d|real|imag|flipud|iscomplexobj|isrealobj(x)
reshape(x, shape[::-1]); swapaxes|moveaxis(x, 0, axis); moveaxis(cube, (0, 1), (-1, 0)); transpose(cube, (1, 2, 0))
matrix_transpose|fliplr(cube); expand_dims(x, pick(axis, (0, -1))); squeeze(x[None], 0); broadcast_to(y, shape)
broadcast_arrays(x, y); concatenate([x, x2], any_axis); stack([x, x2], axis); vstack|hstack|dstack([x, x2])
column_stack([v, n]); append(x, x2, any_axis); unstack(x, axis=axis); array_split(x, pick(2, 3, [1, -1]), axis)
split|hsplit|vsplit(cube, pick(2, [1])); tile(x, pick(2, (2, 1), (1, 1, 1, 2))); repeat(x, k + 2, any_axis)
repeat(v, c); repeat(m, [2, 0, 1, 1, 3][:len(m)], 0); flip(x, axes); rot90(cube, k, (2, 0)); roll(x, k * 3, axes)
roll(m, (1, -2), (0, 1)); pad(x, pick(1, (2, 0))); pad(m, ((1, 0), (0, 2)), constant_values=(3, 4))
pad(x, (7, 2), pick("edge", "wrap")); pad(x, (1, 9), pick("reflect", "symmetric")); tril|triu(pick(cube, v), k)
diagonal(cube, k, 2, 0); diag(m, k); diag(v, k); fill_diagonal(m, 7); take(x, [0, -1], any_axis)
take(v, p * 3, mode=pick("wrap", "clip")); put(m, [0, -1, 2], [5, 6]); take_along_axis(x, places, axis)
put_along_axis(x, places, 1, axis); copyto(f, s, where=b); delete(x, pick(0, [0, -1], slice(1, None, 2)), any_axis)
insert(x, k, 1, any_axis); insert(m, -1, v, 0); insert(m, 1, [[5], [6]], 1); copy(x, order="C")
delete(v, p); astype(r, pick(np.int64, np.float64, bool))
"""
CREATION = """
zeros_like|ones_like(x, pick(None, float)); empty_like(x[:0]); full_like(x, 3.5, shape=pick(None, 2)); meshgrid(v, p)
meshgrid(v, p, c, indexing=pick("ij", "xy"), sparse=flag); linspace(v, w[0], 5, flag, True); logspace(v[0] / 4, 1, 4)
zeros|ones(shape, like=x); empty(0, like=x); full(shape, pick(2, 2.5, True), like=x); arange(1, 9, 2, like=x)
array|asarray|asanyarray|ascontiguousarray([[1, 2.7]], pick(None, int), like=x); eye|tri(3, 4, k, like=x); identity(3, like=x)
"""
SEARCHING = """
sort(pick(x, holes), any_axis); argsort(pick(x, holes), any_axis, kind="stable"); partition(v, 1)[1]
argpartition(rising[::-1], 1)[1]; searchsorted(rising, r, pick("left", "right")); searchsorted(v, 1, sorter=np.argsort(v))
digitize(r, rising[::pick(1, -1)], flag); isin(r, v, invert=flag); nonzero|flatnonzero|argwhere(x); where(b)
where(b, x, y); where(x, pick(1, 1.5, r), 0); select([b, f > 0], [r, 2], -1); compress(c, m, 1); extract(b, x)
unique(pick(x, holes)); unique(x, True, True, True); unique_all|unique_counts|unique_inverse(r)
sort(np.unique_values(holes)); unravel_index(c, (2, 1, 2))
"""
NUMERICS = """
clip(r, s, 2); clip(x, pick(None, -1), pick(1, 1.5, 300)); clip(f, min=0); round|around(r * 7, k); angle(f, flag)
nan_to_num(special); isclose(special, column, equal_nan=flag); isclose(r, s, 0.3, 0.95); allclose(f, f + pick(0, 1))
array_equal(x, pick(x, y)); diff(x, k + 2, axis); diff(r, axis=axis, prepend=0, append=r); gradient(r, axis=axes)
gradient(m, 0.5, rising); trapezoid(r, dx=0.5, axis=axis); trapezoid(m, rising); interp(r, rising, v, pick(None, 9))
polyval(v, r); convolve|correlate(v, pick(long, p, w), pick("full", "same", "valid")); correlate(long * 0.5, v, "same")
"""
PRODUCTS = """
matmul|dot(pick(v, m, cube), n); dot(v, w); dot(m, cube.mT); dot(m, 2); inner(cube, m); vdot(m, m); vecdot(cube, v)
outer|kron(m, v); cross(triples, triples[0, ::-1]); tensordot(cube, m); tensordot(cube, n, pick(1, ([2], [0])))
einsum("ij,jk->ki", m, n); einsum("...ij,j", cube, v, optimize=True); einsum("ii", square)
linalg.norm(r, pick(None, 1, 2, 3, 0, np.inf, -np.inf), axis, flag); linalg.norm(r); linalg.vector_norm(r, axis=axes)
linalg.norm(m, pick("fro", 1, -1, np.inf)); linalg.matrix_norm(cube, keepdims=flag, ord=pick("fro", -np.inf))
linalg.matrix_power(square, k + 2); linalg.multi_dot([square, m, n]); linalg.diagonal|linalg.trace(cube, offset=k)
linalg.matmul(m, n); linalg.outer|linalg.vecdot(v, w); linalg.cross(triples, triples[::-1])
linalg.tensordot(cube, m); linalg.matrix_transpose(cube)
"""
TRANSFORMS = """
fft.fft|fft.ifft|fft.rfft|fft.irfft|fft.hfft|fft.ihfft(cube, pick(None, 3, 8), k, pick(None, "ortho", "forward"))
fft.fft2|fft.ifft2|fft.rfft2|fft.irfft2(cube); fft.fftn|fft.ifftn|fft.rfftn|fft.irfftn(cube, (3, 4), (2, 0))
fft.fftshift|fft.ifftshift(x, axes); fft.ifft(np.fft.fft(m) * v / (1 + 2j) - 1j); fft.fftshift(np.fft.fft(v).conj())
absolute|real|imag|sum|negative(np.fft.rfft(long)[1:]); multiply(np.arange(21) * 1j, np.fft.rfft(long))
vecdot(np.fft.fft(m), np.fft.fft(v))
"""


async def test_arithmetic():
    await check(ARITHMETIC)
    await check(EXACT, tolerance=0)


async def test_functions_of_elements():
    await check(FUNCTIONS)
    # WGSL promises no more of a sine, and a tangent is a quotient of two.
    await check(WAVES, tolerance=2**-9)


async def test_the_methods_of_ufuncs():
    await check(METHODS)


async def test_reductions_and_statistics():
    await check(REDUCTIONS)


async def test_movement():
    await check(MOVEMENT)


async def test_creation():
    await check(CREATION)


async def test_sorting_and_searching():
    await check(SEARCHING)


async def test_numerics():
    await check(NUMERICS)


async def test_products_and_norms():
    await check(PRODUCTS)


async def test_fourier_transforms():
    # A term is a sum of up to 125 elements of up to 9.
    await check(TRANSFORMS, tolerance=2e-4)


def dispatched():
    """Each of NumPy's functions and ufuncs that reaches one of ours."""
    for theirs, ours in [(np, sg), (np.linalg, sg.linalg), (np.fft, sg.fft)]:
        for name in dir(ours):
            function = getattr(theirs, name, None)
            if isinstance(function, np.ufunc | type(np.sum)) and not name.startswith("_"):
                yield name, function, getattr(ours, name)


def test_every_function_has_a_case():
    texts = [
        ARITHMETIC,
        FUNCTIONS,
        WAVES,
        EXACT,
        REDUCTIONS,
        MOVEMENT,
        CREATION,
        SEARCHING,
        NUMERICS,
        PRODUCTS,
        TRANSFORMS,
    ]
    tried = {eval(f"np.{case.partition('(')[0]}") for text in texts for case in cases(text)}
    untried = {name for name, function, _ in dispatched() if function not in tried}
    assert untried == {"can_cast", "result_type", "unique_values"}, untried


def test_our_positional_parameters_are_in_numpys_order():
    def positional(function):
        parameters = inspect.signature(function).parameters.values()
        return [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]

    for name, function, ours in dispatched():
        if (
            inspect.isfunction(ours)
            and not isinstance(function, np.ufunc)
            and name not in ("where", "einsum")
        ):
            for mine, theirs in zip(positional(ours), positional(function), strict=False):
                assert mine.name == theirs.name or theirs.default is theirs.empty or theirs.kind == 0, (
                    name,
                    mine,
                )
