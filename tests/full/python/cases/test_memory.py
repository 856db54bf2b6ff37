"""Copies, the growth of Python's heap, and leaks on either side."""

import asyncio
import gc
import json
import sys
import weakref
from contextlib import suppress

import numpy as np
import probe
import sluice_gpu as sg
from oracle import random, same
from support import equal, raises


def address(array):
    return array.__array_interface__["data"][0]


def grow_heap(size):
    """Blocks that force the heap to grow, by `size` or more. Their pages are never touched."""
    before, blocks = probe.heapBytes(), []
    while probe.heapBytes() < before + size:
        blocks.append(np.empty(size, "uint8"))
    return blocks


async def test_a_contiguous_array_goes_from_the_heap_to_write_buffer():
    for dtype in ["float32", "float16", "int32", "uint32", "uint8", "bool"]:
        data = (np.arange(4096).reshape(64, 64) % 2).astype(dtype)[1:]
        stop = probe.watchUploads()
        x = sg.tensor(data)
        equal(json.loads(stop()), [[address(data), data.nbytes]])
        await same(x, data)


async def test_a_read_copies_once_into_the_array():
    x = sg.tensor(random(64, 64)) * 2
    stop = probe.watchDownloads()
    result = await x.numpy()
    equal(json.loads(stop()), [[address(result), result.nbytes]])


async def test_an_upload_is_done_with_its_array_at_the_call():
    data = np.ones(4, "float32")
    changed, temporary = sg.tensor(data), sg.tensor(np.ones(4)).reshape((4,))
    data[:] = 5
    grow_heap(200_000_000)
    await same(changed, np.ones(4))
    await same(temporary, np.ones(4))


async def test_the_heap_may_grow_during_a_read():
    data = random(300, 7)
    x = sg.tensor(data)
    reads = x.numpy(), x.tolist()
    grow_heap(64_000_000)
    np.testing.assert_array_equal(await reads[0], data)
    equal(await reads[1], data.tolist())


async def test_a_cancelled_read_keeps_its_array_until_the_bytes_have_landed():
    targets, empty = [], np.empty
    np.empty = lambda *args: targets.append(empty(*args)) or targets[-1]
    release = probe.holdReads()
    try:
        task = asyncio.create_task(sg.ones(1000).numpy())
        target = weakref.ref(targets.pop())
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        del task
        gc.collect()
        assert target() is not None
    finally:
        np.empty = empty
        release()
    await sg.sync()
    await asyncio.sleep(0.01)
    gc.collect()
    assert target() is None


async def test_two_thousand_round_trips_leave_the_heap_flat():
    data = random(512, 512)
    references, addresses, heap = sys.getrefcount(data), set(), probe.heapBytes()
    for _ in range(200):
        results = await asyncio.gather(*[sg.tensor(data).numpy() for _ in range(10)])
        addresses.update(map(address, results))
    np.testing.assert_array_equal(results[-1], data)
    # An earlier test may have left room in the heap, and a leak would wander through it.
    assert len(addresses) < 200, len(addresses)
    assert probe.heapBytes() - heap < 64 * data.nbytes
    equal(sys.getrefcount(data), references)


async def test_no_proxy_is_left_by_calls_that_work_or_throw():
    data, wide = random(8), np.array([2**40])
    source = "@group(0) @binding(0) var<uniform> u: vec2f; @compute @workgroup_size(1) fn main() { _ = u; }"

    async def work():
        x = sg.tensor(data)
        await sg.concat([x[::2], x.topk(2).values]).numpy()
        await x.tolist()
        (await sg.kernel(source)).run({"u": [1, 2]}, (1, 1))
        await sg.profile(lambda: x.sum().realize())
        for call in [lambda: sg.tensor(wide), lambda: sg.tensor(data, "text"), lambda: x.reshape([3, 3])]:
            with raises(ValueError):
                call()
        with raises(ValueError):
            await sg.kernel("fn")
        with raises(ValueError):
            await sg.load_safetensors(data)
        x.dispose()
        with raises(RuntimeError):
            x.numpy()

    async def census():
        await asyncio.sleep(0.01)
        gc.collect()
        return probe.proxies(), sys.getrefcount(data), sys.getrefcount(wide)

    await work()
    await census()
    before = await census()
    for _ in range(5):
        await work()
    equal(await census(), before)


async def test_reference_counting_frees_a_tensor_at_once():
    gc.disable()
    try:
        before = sg.stats()["live_bytes"]
        x = sg.tensor(random(256, 256))
        assert sg.stats()["live_bytes"] >= before + 256 * 256 * 4
        for _ in range(20):
            x = (x[::-1] * 0.5).realize()
        await x.numpy()
        with suppress(ValueError):
            x.reshape(7)
        del x
        equal(sg.stats()["live_bytes"], before)
    finally:
        gc.enable()
