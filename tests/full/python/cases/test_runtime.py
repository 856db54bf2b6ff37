"""Kernels, drawing, profiles, files and the loss of the device."""

import asyncio
import json
import struct
import tempfile
from pathlib import Path

import numpy as np
import probe
import sluice_gpu as sg
from oracle import same
from pyodide.code import run_js
from pyodide.ffi import JsException
from support import equal, raises

import js

SHADER = """
struct Params { factor: f32, shift: vec2f }
@group(0) @binding(0) var<storage, read_write> data: array<f32>;
@group(0) @binding(1) var<uniform> params: Params;
override BIAS = 0.0;
@compute @workgroup_size(2) fn scale(@builtin(global_invocation_id) id: vec3u) {
  if (id.x < arrayLength(&data)) { data[id.x] = data[id.x] * params.factor + params.shift[id.x % 2] + BIAS; }
}
@compute @workgroup_size(1) fn other() {}"""


async def test_a_kernel_takes_tensors_and_uniform_values():
    k = await sg.kernel(SHADER, entry_point="scale", constants={"BIAS": 100})
    equal((k.workgroup_size, [each["name"] for each in k.bindings]), ((2, 1, 1), ["data", "params"]))
    x = sg.tensor([1, 2, 3])
    k.run({"data": x, "params": {"factor": 10, "shift": (1, 2)}}, x.size)
    await same(x, [111.0, 122.0, 131.0])
    k.dispatch({"data": x, "params": {"factor": np.float32(0), "shift": np.float32([5, np.inf])}}, [1, 1])
    await same(x, [105, np.inf, 131])


async def test_a_bad_kernel_or_binding_is_named():
    with raises(ValueError, "line 3", code="shader"):
        await sg.kernel("\n\n@compute @workgroup_size(1) fn main() { oops(); }")
    k, params = await sg.kernel(SHADER, entry_point="scale"), {"factor": 1, "shift": (0, 0)}
    with raises(ValueError, "params"):
        k.run({"data": sg.ones(2)}, 2)
    with raises(ValueError, "data"):
        k.run({"data": np.ones(2), "params": params}, 2)
    with raises(ValueError, "tensor", code="limit"):
        k.run({"data": np.ones(200_000), "params": params}, 2)
    with raises(TypeError, "set"):
        k.run({"data": {1}, "params": params}, 2)


def test_a_tensor_is_drawn_with_no_readback():
    element = js.OffscreenCanvas.new(2, 1)
    canvas, downloaded = sg.bind_canvas(element), sg.stats()["downloaded_bytes"]
    canvas.draw(np.uint8([[[255, 0, 0], [0, 128, 255]]]))
    equal(json.loads(probe.pixelsOf(element)), [255, 0, 0, 255, 0, 128, 255, 255])
    canvas.draw(sg.tensor([[10, 20]]), range=(10, 20))
    equal(json.loads(probe.pixelsOf(element)), [0, 0, 0, 255, 255, 255, 255, 255])
    canvas.draw(sg.ones((1, 2)), colormap="viridis")
    red, green, blue = json.loads(probe.pixelsOf(element))[:3]
    assert red > 240 and green > 220 and blue < 50
    canvas.clear()
    equal(json.loads(probe.pixelsOf(element)), [0] * 8)
    equal(sg.stats()["downloaded_bytes"], downloaded)


async def test_pixels_become_a_tensor():
    image = js.ImageData.new(2, 1)
    image.data.assign(bytes([1, 2, 3, 255, 5, 6, 7, 255]))
    await same(sg.from_pixels(image), np.uint8([[[1, 2, 3, 255], [5, 6, 7, 255]]]))


async def test_a_profile_times_a_function_or_an_async_one():
    k = await sg.kernel(SHADER, entry_point="scale", label="mine")
    bindings = {"data": sg.ones(64).realize(), "params": {"factor": 1, "shift": (0, 0)}}

    async def twice():
        k.run(bindings, 64)
        await sg.sync()
        k.run(bindings, 64)

    for body, calls in [(lambda: k.run(bindings, 64), 1), (twice, 2)]:
        found = await sg.profile(body)
        equal([(entry.label, entry.calls) for entry in found.entries], [("mine", calls)])
        assert found.available and found.total_ms > 0 and "mine" in str(found)
        equal(len(found.to_chrome_trace()["traceEvents"]), calls)


async def test_a_profile_passes_on_the_exception_of_its_body_and_ends():
    with raises(ZeroDivisionError):
        await sg.profile(lambda: 1 / 0)
    equal((await sg.profile(lambda: None)).entries, [])


async def test_safetensors_load_from_bytes_a_path_and_a_url():
    header = json.dumps({"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}).encode()
    file = struct.pack("<Q", len(header)) + header + struct.pack("<2f", 1, -2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "w.safetensors")
        path.write_bytes(file)
        for source in [file, path, "data:," + "".join(f"%{byte:02x}" for byte in file)]:
            tensors = await sg.load_safetensors(source)
            equal(list(tensors), ["w"])
            await same(tensors["w"], [1.0, -2.0])
    with raises(ValueError, code="format"):
        await sg.load_safetensors(file[:-1])

    abandoned = asyncio.create_task(sg.load_safetensors(file))
    await asyncio.sleep(0)
    abandoned.cancel()
    await sg.load_safetensors(file)


async def test_gguf_gives_metadata_and_packed_matrices():
    def text(word):
        return struct.pack("<Q", len(word)) + word

    header = b"GGUF" + struct.pack("<IQQ", 3, 1, 2) + text(b"large") + struct.pack("<IQ", 10, 2**64 - 1)
    header += text(b"list") + struct.pack("<IIQ2f", 9, 6, 2, 0.5, float("-inf"))
    header += text(b"w") + struct.pack("<I2QIQ", 2, 32, 2, 8, 0)
    blocks = b"".join(struct.pack("<e32b", scale, *range(32)) for scale in (1, -2))
    metadata, tensors = await sg.load_gguf(header + bytes(-len(header) % 32) + blocks)
    equal(metadata, {"large": 2**64 - 1, "list": [0.5, float("-inf")]})
    packed = tensors["w"]
    equal(
        (type(packed), packed.format, packed.shape, packed.byte_length),
        (sg.PackedMatrix, "Q8_0", (2, 32), 68),
    )
    await same(sg.ones(32).linear(packed, [1.0, 2.0]), [497.0, -990.0])
    await same(packed.take([-1]), [[-2.0 * at for at in range(32)]])
    sequence = sg.record(lambda: sg.full((1, 32), 3.0).quantize("Q4_0"))
    sequence.submit()
    await same(sequence.result.unpack(), [[3.0] * 32])


async def test_a_load_takes_a_filter_and_headers():
    entries = {
        name: {"dtype": "U8", "shape": [], "data_offsets": [at, at + 1]} for at, name in enumerate("ab")
    }
    header = json.dumps(entries).encode()
    file = struct.pack("<Q", len(header)) + header + bytes([1, 2])
    tensors = await sg.load_safetensors(file, filter=lambda name: np.bool_(name == "b"))
    equal({name: await tensor.item() for name, tensor in tensors.items()}, {"b": 2})
    with raises(JsException, "ZeroDivisionError"):
        await sg.load_safetensors(file, filter=lambda name: 1 / 0)
    with raises(ValueError, "headers", code="invalid-argument"):
        await sg.load_safetensors(file, headers={"no name": "1"})


async def test_pixels_can_be_flipped():
    rows = run_js("new ImageData(Uint8ClampedArray.of(1, 2, 3, 4, 5, 6, 7, 8), 1)")
    equal(await sg.from_pixels(rows, flip_y=True).tolist(), [[[5, 6, 7, 8]], [[1, 2, 3, 4]]])


async def test_a_lost_device_raises_and_another_context_takes_over():
    kept = sg.tensor([1])
    other = await probe.useAnotherContext()
    try:
        x = sg.tensor([2])
        with raises(sg.SluiceError, "context"):
            x + kept
        reading = x.numpy()
        other.lose()
        with raises(RuntimeError, code="device-lost"):
            await reading
        with raises(RuntimeError, code="device-lost"):
            sg.tensor([3])
        with raises(RuntimeError, code="device-lost"):
            await sg.profile(lambda: 1 / 0)
    finally:
        await other.leave()
    await same(kept + 1, [2.0])
