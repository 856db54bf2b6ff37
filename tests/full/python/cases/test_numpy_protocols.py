"""What NumPy's functions refuse on tensors, the methods that NumPy's users expect, and the array API standard."""

import builtins
import operator as op

import numpy as np
import sluice_gpu as sg
from oracle import close, random, same
from support import equal, raises, unsuspended


def test_a_function_or_an_argument_that_we_lack_raises_and_names_itself():
    x, read = sg.ones((2, 2)), sg.stats()["downloaded_bytes"]
    for call, *words in [
        (lambda: np.linalg.svd(x), "numpy.linalg.svd", "await tensor.numpy()"),
        (lambda: np.polyfit(x[0], x[1], 1), "numpy.polyfit"),
        (lambda: np.emath.sqrt(x), "sqrt"),
        (lambda: np.gcd(x, x), "gcd"),
        (lambda: np.add.reduceat(x, [0]), "add.reduceat"),
        (lambda: np.subtract.reduce(x), "subtract.reduce"),
        (lambda: np.maximum.at(x, [0], 1), "maximum.at"),
        (lambda: np.reshape(x, 4, order="F"), "numpy.reshape", "'order'"),
        (lambda: np.ravel(x, "F"), "numpy.ravel", "'order'"),
        (lambda: np.unique(x, axis=0), "numpy.unique", "'axis'"),
        (lambda: np.nan_to_num(x, copy=False), "'copy'"),
        (lambda: np.gradient(x, edge_order=2), "'edge_order'"),
        (lambda: np.pad(x, 1, "reflect", reflect_type="odd"), "'reflect_type'"),
        (lambda: np.pad(x, 1, "mean"), "'mean'"),
        (lambda: np.histogram(x, "auto"), "'auto'"),
        (lambda: np.linalg.norm(x, 2), "ord=2"),
        (lambda: np.add(x, x, order="F"), "add", "'order'"),
        (lambda: np.matmul(x, x, axes=[(0, 1)] * 3), "'axes'"),
        (lambda: np.add(x, x, where=x > 0, out=None), "where", "out"),
        (lambda: np.add(x, 0.5, out=x.astype(int)), "float32", "int32"),
        (lambda: np.sqrt(np.fft.fft(x)), "sqrt", "complex"),
        (lambda: np.nan_to_num(np.fft.fft(x)), "complex"),
        (lambda: np.concatenate([np.fft.fft(x)]), "complex"),
    ]:
        with raises(TypeError, *words):
            call()
    equal(sg.stats()["downloaded_bytes"], read)


def test_a_write_to_an_array_is_refused_and_never_lost():
    x, a = sg.ones(2), np.zeros(2)
    for call in [
        lambda: op.iadd(a, x),
        lambda: np.cumsum(x, out=a),
        lambda: np.clip(x, 0, 1, a),
        lambda: np.copyto(a, x),
        lambda: np.add.at(a, sg.arange(2), 1),
        lambda: np.put_along_axis(a, sg.arange(2), 1, 0),
    ]:
        with raises(TypeError, "only to a tensor"):
            call()
    with raises(ValueError, "out"):
        np.sum(x, out=sg.ones(2))


async def test_out_is_the_result():
    x, out = sg.tensor([1, 4]), sg.zeros(2)
    assert np.sqrt(x, out) is out and np.clip(out, 0, 1.5, out=out) is out and sg.add(out, 1, out) is out
    await same(out, [2.0, 2.5])


async def test_the_wide_dtypes_are_names_of_the_narrow_ones():
    x = sg.tensor([1.5, -2])
    for way in [np.int64, "int64", np.dtype("int64"), sg.int64, int, "int"]:
        await same(x.astype(way), [1, -2])
    for way in [np.float64, "float64", np.double, sg.float64]:
        await same(sg.zeros(2, way), np.zeros(2))
    await same(sg.float32([1, 2]), [1.0, 2.0])
    await same(sg.array([-128, 127], np.int8), np.int8([-128, 127]))
    with raises(ValueError, code="out-of-range"):
        sg.array([2**31], "int64")
    with raises(ValueError, "int16"):
        x.astype(np.int16)


async def test_a_masked_array_gives_all_its_data_as_it_does_to_asarray():
    masked = np.ma.array([1.0, 2.0], mask=[0, 1])
    await same(sg.tensor(masked), np.asarray(masked))


def test_numpys_short_names_of_dtypes_are_known():
    for name in ["f4", "<f4", "f2", "single", "i4", "u4", "i1", "|u1", "?"]:
        equal(sg.ones(1).astype(name).dtype.name, np.dtype(name).name)
        equal(sg.ones(1).dtype == name, np.dtype("float32") == name)


async def test_array_infers_a_dtype_as_numpy_does_and_stacks_tensors_on_the_gpu():
    for data in [[1, 2], [[1, 2.5]], [True], [True, 2], 3, [], range(3), [np.int64(16777217)]]:
        await same(sg.array(data), np.array(data), label=data)
    await same(sg.array([16777217.0, -1.5], int), [16777217, -1])
    await same(sg.array([2, 0], bool, ndmin=2), [[True, False]])
    x = sg.arange(3)
    rows = unsuspended(lambda: sg.array([x, [x.sum(), 5, 6], np.arange(3)]))
    await same(rows, [[0, 1, 2], [3, 5, 6], [0, 1, 2]])
    await same(unsuspended(lambda: x[[x.argmax(), 0]]), [2, 0])
    assert sg.asarray(x) is x and sg.array(x) is not x
    for arguments in [(0, 1, 5), (2, -1, 4, False), (0, 1, 1), (0, 1, 0), (0, 49, 50, True, False, int)]:
        await close(sg.linspace(*arguments), np.linspace(*arguments), arguments)
    await same(sg.indices((2, 3)), np.indices((2, 3)))
    await close(sg.fft.fftfreq(5, 0.5), np.fft.fftfreq(5, 0.5))
    await close(sg.fft.rfftfreq(6), np.fft.rfftfreq(6))


async def test_methods_do_what_those_of_an_array_do():
    a = random(2, 3, 4)
    for text in """
        x.copy(); x.flatten(); x.ravel(); x.repeat(2); x.repeat([1, 2], 0); x.std(); x.std(axis=1, ddof=1); x.var(0)
        x.clip(-1, 1); x.clip(max=0); x.round(1); x.swapaxes(0, -1); x.mT; x[:1].squeeze(); x.prod(2); x.cumprod(1)
        x.argsort(); x.argsort(None); x.sort(1) or x; x.fill(2) or x; x[0].dot(x[1].T); x.diagonal(); x.trace()
        (x > 0).any(0); (x > 0).all(); x.real; x.imag; x.conj(); x.sum(0, dtype=np.int32); x.mean(dtype=np.float64)
        (x > 0).nonzero()[2]; x.astype(np.float32, copy=False); round(x.sum(), 2); x.cumsum(1, np.float64)
    """.replace("\n", ";").split(";"):
        if text.strip():
            await close(
                eval(text.strip(), {"x": sg.tensor(a), "np": np}),
                eval(text.strip(), {"x": a.copy(), "np": np}),
                text,
            )
    x = sg.tensor(a)
    equal((x.nbytes, x.itemsize, x.dtype.kind, x.dtype.name), (a.nbytes, 4, "f", "float32"))
    equal((a[0, 0, 0] in x, 9 in x, round(x.sum())), (True, False, round(a.sum())))


async def test_a_transform_gives_a_complex_tensor():
    a = random(16)
    ours, theirs = np.fft.rfft(sg.tensor(a)), np.fft.rfft(a)
    equal(repr(ours), "Tensor(shape=(9,), dtype=complex64)")
    for spectrum, frequencies in [(ours, sg.fft.rfftfreq(16)), (theirs, np.fft.rfftfreq(16))]:
        spectrum[frequencies > 0.3] = 0
        spectrum *= 1 - frequencies
    await close(np.fft.irfft(ours), np.fft.irfft(theirs))
    await close(np.angle(ours[1:4]), np.angle(theirs[1:4]), tolerance=1e-4)
    np.testing.assert_allclose([*await ours.tolist(), complex(ours[1])], [*theirs, theirs[1]], atol=1e-5)
    await close(sg.fft.ifft(theirs).real, np.fft.ifft(theirs).real)


async def test_random_numbers_have_their_distributions_and_repeat_with_a_seed():
    rng, count = sg.random.default_rng(1), 20_000
    for x, mean, spread in [
        (rng.random(count), 0.5, 12**-0.5),
        (rng.uniform(2, 6, count), 4, 4 * 12**-0.5),
        (rng.normal(-1, 3, count), -1, 3),
        (rng.exponential(2, count), 2, 2),
        (rng.integers(-3, 4, count), 0, 2),
        (rng.integers(0, 3 * 2**29, count), 3 * 2**28, 3 * 2**29 * 12**-0.5),
        (rng.choice([0, 5, 10], count, p=[0.5, 0, 0.5]), 5, 5),
    ]:
        # Four standard errors of the mean, and about as many of the widest spread's.
        assert (
            abs(float(x.mean()) - mean) < 4 * spread / count**0.5 and abs(float(x.std()) / spread - 1) < 0.04
        )
    equal(await np.unique(rng.integers(-3, 3, 500, endpoint=True)).tolist(), list(range(-3, 4)))
    order = await rng.permutation(50).tolist()
    assert sorted(order) == list(range(50)) != order
    equal(sorted(await rng.choice(4, 3, False, [0.3, 0, 0.6, 0.1]).tolist()), [0, 2, 3])
    equal(len(set(await rng.choice(9, 9, replace=False).tolist())), 9)
    draws = []
    for seed in [5, 5, 6, None]:
        sg.random.seed(seed)
        draws.append([await sg.random.rand(2, 2).tolist() for _ in range(2)])
    assert draws[0] == draws[1] != draws[2] != draws[3] and draws[0][0] != draws[0][1]
    equal((sg.random.randn(2, 3).shape, sg.random.randint(5).shape), ((2, 3), ()))


async def test_code_for_the_array_api_standard_runs_on_tensors():
    def summary(x):
        xp = x.__array_namespace__(api_version="2024.12")
        wide = xp.asarray(x, dtype=xp.float64, device=x.device)
        scaled = (wide - xp.mean(wide, axis=0)) / (
            xp.std(wide, axis=0, correction=1) + xp.finfo(xp.float32).eps
        )
        ranks = xp.astype(xp.argsort(xp.permute_dims(scaled, (1, 0)), stable=True), wide.dtype)
        filler = xp.full((1, 5), fill_value=2.0, dtype=wide.dtype, device=x.device)
        rows = xp.concat([ranks.mT.mT, filler, xp.expand_dims(xp.linalg.vector_norm(scaled, axis=1), axis=0)])
        return xp.cumulative_sum(xp.pow(rows, 2), axis=1, include_initial=True)

    await close(summary(sg.tensor(random(5, 3))), summary(random(5, 3)))
    x, info = sg.ones(2), sg.__array_namespace_info__()
    assert x.to_device(info.default_device()) is x and info.default_dtypes()["indexing"] == x.argmax().dtype
    equal(list(info.dtypes(kind=("bool", "unsigned integer"))), ["bool", "uint8", "uint32"])
    for call in [lambda: sg.zeros(1, device="cpu"), lambda: x.__array_namespace__(api_version="1999.12")]:
        with raises(ValueError):
            call()
    with raises(BufferError):
        np.from_dlpack(x)


def test_questions_about_dtypes_have_numpys_answers():
    names = ["bool", "int8", "uint8", "int32", "uint32", "float16", "float32"]
    for name in names:
        dtype = getattr(sg, name)
        for kind in ["bool", "integral", "real floating", "numeric", ("signed integer", "bool")]:
            equal(sg.isdtype(dtype, kind), np.isdtype(np.dtype(name), kind))
        equal([sg.can_cast(dtype, each) for each in names], [np.can_cast(name, each) for each in names])
        if name != "bool":
            ours, theirs = (getattr(each, "finfo" if "float" in name else "iinfo")(name) for each in (sg, np))
            fields = ["bits", "min", "max", *["eps", "smallest_normal"] * ("float" in name)]
            equal(*([float(getattr(info, field)) for field in fields] for info in (ours, theirs)))
    x = sg.zeros(1, "uint8")
    found = [np.result_type(x, other) for other in (1, 1.5, np.int32, bool, sg.ones(1))]
    equal(found, ["uint8", "float32", "int32", "uint8", "float32"])


def test_a_star_import_leaves_pythons_own_names():
    names = {}
    exec("from sluice_gpu import *", names)  # noqa: S102
    assert {"tensor", "linspace", "Tensor"} <= set(names) and not set(names) & set(dir(builtins))


def test_a_count_of_parts_may_be_an_array_with_no_axes():
    x = sg.arange(6)
    for count in (np.array(3), x[3]):
        equal([part.shape for part in np.split(x, count)], [(2,)] * 3)
        equal([part.shape for part in np.array_split(x[1:], count)], [(2,), (2,), (1,)])


def test_choice_refuses_chances_that_cannot_be_met():
    for p, replace in [([1, 0, 0], False), ([0, 0, 0], True), ([-1, 1, 1], True), ([np.nan, 1, 0], True)]:
        with raises(ValueError, "chances"):
            sg.random.choice(3, 2, replace, p)
