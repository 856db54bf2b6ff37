"""Programs written for NumPy, with only the creation of their array changed."""

import contextlib
import io
from pathlib import Path

import numpy as np
import sluice_gpu as sg
from oracle import close, same
from support import equal, unsuspended

rng = np.random.default_rng(0)
POINTS = np.concatenate([rng.normal(centre, 1, (100, 2)) for centre in (-4, 0, 5)]).astype("float32")
SAMPLES = np.append(rng.normal(50, 10, 2000), [140, -30]).astype("float32")


def k_means(X):
    C = X[[0, 5, 250]].copy()
    for rounds in range(50):  # noqa: B007
        d = np.linalg.norm(X[:, None] - C[None], axis=2)
        labels = np.argmin(d, axis=1)
        moved = np.stack([X[labels == k].mean(axis=0) for k in range(len(C))])
        if np.allclose(moved, C):
            break
        C = moved
    inertia = np.sum(np.min(d, axis=1) ** 2)
    return C, labels, f"{rounds} rounds, sizes {np.bincount(labels, minlength=3)}, inertia {inertia:.1f}"


def k_means_in_place(X):
    C = X[[0, 5, 250]].copy()
    for _ in range(5):
        labels = ((X[:, None, :] - C) ** 2).sum(-1).argmin(1)
        for k in range(3):
            members = X[labels == k]
            if len(members) > 0:
                C[k] = members.mean(0)
    return C


def histogram(x):
    z = (x - x.mean()) / x.std()
    counts, edges = np.histogram(np.clip(x, 0, 100), bins=20)
    centres = edges[:-1] + np.diff(edges) / 2
    tens = np.bincount((x[x >= 0] // 10).astype(np.int64) % 10)
    bars = ["#" * int(count // 50) for count in counts]
    text = f"median {np.median(x):.2f}, mode {centres[counts.argmax()]:.1f}, outliers {z[np.abs(z) > 2].mean():.2f}"
    return counts, tens, [text, *bars]


def heat_step(u):
    u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    u[u > 90] *= 0.99
    u[0, :] = 100


def heat(u):
    u[6:10, 6:10] = 200
    for steps in range(200):  # noqa: B007
        before = u.copy()
        heat_step(u)
        err = np.max(np.abs(u - before))
        if err < 1:
            break
    return u, f"{steps} steps, change {err:.3f}"


async def test_k_means():
    ours, theirs = k_means(sg.array(POINTS)), k_means(np.array(POINTS))
    await close(ours[0], theirs[0])
    await same(ours[1], theirs[1])
    equal(ours[2], theirs[2])
    await close(k_means_in_place(sg.array(POINTS)), k_means_in_place(POINTS))


def test_the_program_in_the_manual_prints_what_it_does_for_numpy():
    program, printed = Path("manual.txt").read_text(), []
    assert program.count("sg.") == 1
    for text in [program, program.replace("sg.array", "np.array")]:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(text, {})  # noqa: S102
        printed.append(output.getvalue())
    assert printed[0] == printed[1] and "mean distance 1." in printed[0], printed


async def test_a_histogram():
    ours, theirs = histogram(sg.array(SAMPLES)), histogram(np.array(SAMPLES))
    await same(ours[0], theirs[0])
    await same(ours[1], theirs[1])
    equal(ours[2], theirs[2])


async def test_integers_on_the_edges_of_bins_count_where_they_do_in_numpy():
    for top, bins in [(100, 10), (21, 7), (255, 51), (30, 12)]:
        await same(np.histogram(sg.arange(top + 1), bins)[0], np.histogram(np.arange(top + 1), bins)[0])


async def test_integers_that_float32_would_round_count_where_they_do_in_numpy():
    for first, dtype in [(1_700_000_000, "int32"), (-1_700_000_000, "int32"), (4_000_000_000, "uint32")]:
        times = np.array([*range(first, first + 100), first + 7], dtype)
        for more, options in [([], {}), ([0, 2**31 - 1], {"range": (first + 10.0, first + 50.0)})]:
            data = np.append(times, np.array(more, dtype))
            ours, theirs = (np.histogram(each, 4, **options) for each in (sg.array(data), data))
            await same(ours[0], theirs[0])
            await close(ours[1], theirs[1])
        await close(
            np.histogram(sg.array(times), 4, density=True)[0], np.histogram(times, 4, density=True)[0]
        )
        await same(np.histogram2d(sg.array(times), sg.array(times), 3)[0], np.histogram2d(times, times, 3)[0])


async def test_a_central_difference_leaves_out_its_own_element():
    for centre in (np.nan, np.inf, 1e9):
        for spacing in (1, np.arange(5.0)):
            equal(await np.gradient(sg.array([1, 2, centre, 4, 5]), spacing)[2].item(), 1.0)


async def test_the_heat_equation():
    ours, theirs = heat(sg.zeros((16, 16))), heat(np.zeros((16, 16)))
    await close(ours[0], theirs[0])
    equal(ours[1], theirs[1])
    step = unsuspended(lambda: sg.record(lambda: heat_step(ours[0])))
    for _ in range(10):
        step.submit()
        heat_step(theirs[0])
    await close(ours[0], theirs[0])
