"""Selection and assignment by masks, where Python can suspend and where it cannot."""

import numpy as np
import sluice_gpu as sg
from oracle import close, random, same
from support import equal, raises, unsuspended

A = random(3, 4, 5)
KEYS = (
    """
x > 0; x > 9; x[..., 0] > 0; x[:, 0, 0] > 0; x.sum() > -99; x[:, 0, 0] > 0, 1; 1, x[0, :, 0] > 0, None, ::2
:, x[0] > 0; ..., x[0, 0] > 0; x[:, 0, 0] > 0, :, 2; 0, :, x[0, 0] > 0; x[:, 0, 0] > -9, [0, 1, 3]
np.where(x > 1); A > 0; :, A[0] > 0; [True, False, True], 1:
""".strip()
    .replace("\n", "; ")
    .split("; ")
)


def both(program):
    """What `program` leaves in `x`, a tensor and then an array."""
    scopes = [{"x": x, "np": np, "A": A} for x in (sg.tensor(A), A.copy())]
    for scope in scopes:
        exec(program, scope)  # noqa: S102
    return [scope["x"] for scope in scopes]


async def test_a_mask_selects_and_assigns_what_it_does_in_numpy():
    for key in KEYS:
        await same(*both(f"x = x[{key}]"), label=key)
        await same(*both(f"x[{key}] = 7"), label=key)
        if key != "x.sum() > -99":
            await same(*both(f"x[{key}] *= 2"), label=key)
            await same(*both(f"x[{key}] = x[{key}][::-1]"), label=key)


async def test_element_wise_work_sums_and_means_on_a_selection_read_nothing():
    for program in [
        "x[x > 1] *= 0.99",
        "x[x[..., 0] > 0] += np.arange(5)",
        "x[x[:, 0, 0] > 0, 1] -= x.mean()",
        "x[:, x[0] > 0] = 0",
        "m = x > 0; x[m] = 1 / np.sqrt(x[m]) + (x * 2)[m]",
        "m = x[:, 0, 0] > 0; x[m, 0] = x[m, 1]",
        "x = x[np.abs(x) > 1].mean()",
        "x = np.mean(x[x[..., 0] > 0] ** 2, axis=0, keepdims=True)",
        "x = (x[x > 0] > 1).sum() + np.sum(x[x[..., 0] > 0].astype(int), keepdims=True)",
    ]:
        read = sg.stats()["downloaded_bytes"]
        ours, theirs = unsuspended(lambda program=program: both(program))
        await sg.sync()
        equal(sg.stats()["downloaded_bytes"], read)
        await close(ours, theirs, program)


async def test_a_selection_is_a_copy_taken_at_the_call():
    for program in [
        "m = x > 0; s = x[m]; x[...] = 0; m[0] = False; x = s",
        "s = x[x > 0]; s *= 2; s[0] = 5; x = np.concatenate([s, x[0, 0]])",
        "m = x > 0; s = x[m]; m[...] = m[::-1]; x[m] = s",
        "m = x > 0; s = x[m]; m[...] = m[::-1]; x = s + x[m]",
    ]:
        await same(*both(program), label=program)


async def test_where_python_cannot_suspend_a_size_says_what_to_write_and_that_works():
    x = sg.tensor(A)
    for use in [
        lambda: x[x > 0].shape,
        lambda: x[x > 0].max(),
        lambda: x[:, x[0] > 0],
        lambda: len(np.unique(x)),
        lambda: np.bincount(sg.arange(3)) * 2,
    ]:
        with raises(TypeError, "await x[mask]", "where()"):
            unsuspended(use)
    selected, counts, places = unsuspended(
        lambda: (x[x > 0], np.bincount(sg.array([2, 2])), (x > 0).nonzero())
    )
    equal((repr(selected), selected.ndim), ("Tensor(shape=(?,), dtype=float32)", 1))
    equal((await selected.tolist(), await counts.tolist()), (A[A > 0].tolist(), [0, 0, 2]))
    plain, places = await selected, await places
    await same(unsuspended(lambda: plain[::-1] + x[places]), A[A > 0][::-1] + A[A > 0])


async def test_an_update_by_a_mask_replays():
    u, expected = sg.tensor([100, 95, 10]), np.float32([100, 95, 10])

    def cool(u):
        u[u > 90] *= 0.9

    step = sg.record(lambda: cool(u))
    for _ in range(3):
        step.submit()
        cool(expected)
    await same(u, expected)


def test_a_mask_or_a_value_that_does_not_fit_is_refused():
    x = sg.tensor(A)
    for key in [x[0] > 0, (0, np.array([True])), (..., x[..., 0] > 0), True]:
        with raises(IndexError):
            x[key]
    with raises(ValueError):
        x[x > 0] = x[x > 1]
    with raises(ValueError, "negative"):
        np.bincount(sg.array([-1]))
    selected = x[x > 0]
    selected.dispose()
    with raises(RuntimeError, code="disposed"):
        selected + 1
