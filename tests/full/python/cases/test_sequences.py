"""Record and replay, `keep`, `label` and `prepare`."""

import gc
from dataclasses import dataclass

import numpy as np
import probe
import sluice_gpu as sg
from oracle import same
from support import equal, raises


async def test_a_sequence_runs_at_each_submit_and_reads_its_inputs_afresh():
    total, step = sg.zeros(2), sg.tensor([1, 2])

    def body():
        total[:] += step
        return {"sum": total.sum(), "note": "text"}

    sequence = sg.record(body)
    equal((sequence.status, await total.tolist(), sequence.result["note"]), ("idle", [0.0, 0.0], "text"))
    sequence.submit()
    first = sequence.result["sum"].item()
    step.write([10, 20])
    sequence.submit()
    sequence.submit()
    equal(sequence.status, "submitted")
    await sequence.wait()
    equal((sequence.status, await first, await sequence.result["sum"].item()), ("complete", 3.0, 63.0))
    await same(total, [21.0, 42.0])


async def test_what_is_returned_or_kept_outlives_the_body_and_the_sequence():
    @dataclass(slots=True)
    class Box:
        inside: object

    x, gone, held = sg.tensor([1, 2]), sg.ones(1), {}
    gone.dispose()

    def body():
        held.update(lost=x + 1, kept=sg.keep(Box([x + 2, gone])))
        return Box(x + 3)

    sequence = sg.record(body)
    sequence.submit()
    result = sequence.result.inside
    del sequence
    await same(result, [4.0, 5.0])
    await same(held["kept"].inside[0], [3.0, 4.0])
    with raises(RuntimeError, code="disposed"):
        held["lost"] + 1


async def test_a_body_that_raises_or_reads_leaves_nothing_behind():
    x = sg.tensor([1, 2])

    async def later():
        pass

    with raises(ZeroDivisionError):
        sg.record(lambda: (x.assign(x + 1), 1 / 0))
    with raises(RuntimeError, code="invalid-state"):
        sg.record(x.tolist)
    with raises(TypeError, "cannot wait"):
        sg.record(lambda: float(x.sum()))
    with raises(TypeError, "synchronous"):
        sg.record(later)
    await same(x, [1.0, 2.0])
    equal(float(x.sum()), 3.0)


async def test_random_numbers_are_new_in_each_replay():
    sequence, seen = sg.record(lambda: sg.rand(4)), []
    for _ in range(2):
        sequence.submit()
        seen.append(await sequence.result.numpy())
    assert not np.array_equal(*seen)


async def test_a_label_prefixes_profiles_and_errors():
    x = sg.rand((4, 8)).realize()
    found = await sg.profile(lambda: sg.label("layer 3", lambda: (x @ x.T).relu()))
    assert found.entries[0].label.startswith("layer 3: matmul"), found
    equal((sg.label("any", lambda: 7), await sg.label("read", sg.ones(1).item)), (7, 1.0))
    with raises(ValueError, "outer: inner: ", code="invalid-argument"):
        sg.label("outer", lambda: sg.label("inner", lambda: x.reshape(5)))


async def test_prepare_compiles_and_changes_no_data():
    x = sg.tensor([1, 2])

    def step():
        x[:] += x.sigmoid().erf().floor() + 1
        return x.erf().silu().max()

    before = sg.stats()["pipelines_created"]
    await sg.prepare(step)
    compiled = sg.stats()["pipelines_created"]
    await same(x, [1.0, 2.0])
    await step().item()
    assert before < compiled == sg.stats()["pipelines_created"]
    await sg.prepare(lambda: x @ x, tune=True)
    with raises(ZeroDivisionError):
        sg.prepare(lambda: 1 / 0)


def test_no_proxy_of_a_body_is_left():
    def work():
        sg.record(lambda: sg.label("a", lambda: sg.ones(2) + 1)).submit()
        with raises(ZeroDivisionError):
            sg.record(lambda: 1 / 0)
        gc.collect()
        return probe.proxies()

    work()
    equal(work(), work())
