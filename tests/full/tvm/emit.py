# Has TVM compile the kernels whose shapes the argument gives, and prints them and their launches as JSON.
import json
import sys

import tvm
import tvm_ffi
from tvm import te, topi
from tvm.s_tir import dlight

TARGET = tvm.target.Target("webgpu")


def matmul(m, k, n):
    a, b = te.placeholder((m, k), name="a"), te.placeholder((k, n), name="b")
    inner = te.reduce_axis((0, k))
    product = te.compute((m, n), lambda i, j: te.sum(a[i, inner] * b[inner, j], axis=inner), name="out")
    return [a, b, product], dlight.gpu.Matmul()


def softmax(rows, columns):
    x = te.placeholder((rows, columns), name="x")
    return [x, topi.nn.softmax(x)], dlight.gpu.GeneralReduction()


def row_sums(rows, columns):
    x = te.placeholder((rows, columns), name="x")
    return [x, topi.sum(x, axis=1)], dlight.gpu.Reduction()


def affine(length):
    x = te.placeholder((length,), name="x")
    scale, shift = te.var("scale", "float32"), te.var("shift", "int32")
    out = te.compute((length,), lambda i: x[i] * scale + shift.astype("float32"), name="out")
    return [x, scale, shift, out], dlight.gpu.Fallback()


@tvm.instrument.pass_instrument
class HostCode:
    """Keeps the module from the one stage at which the host's launch is a plain call."""

    def run_after_pass(self, module, info):
        if info.name == "tirx.SplitHostDevice":
            self.module = module


def launch_of(function):
    """The one call's arguments after the kernel's name: each a number, or the place of a parameter."""
    calls = []
    tvm_ffi.structural_walk(function.body, (tvm.ir.Call, calls.append))
    (call,) = [call for call in calls if call.op.name.endswith("call_ffi_kernel")]
    places = {str(parameter.name): {"parameter": at} for at, parameter in enumerate(function.params)}
    return [
        argument.value if hasattr(argument, "value") else places[str(argument).removesuffix(".data")]
        for argument in call.args[1:]
    ]


def emit(name, shape):
    parameters, rule = KERNELS[name](*shape)
    module = tvm.IRModule({name: te.create_prim_func(parameters).with_attr("global_symbol", name)})
    with TARGET:
        module = dlight.ApplyDefaultSchedule(rule)(module)
    host = HostCode()
    with tvm.transform.PassContext(instruments=[host]):
        (device,) = tvm.compile(module, target=TARGET).mod.imports
    (info,) = json.loads(device.inspect_source("func_info")).values()
    return {"info": info, "wgsl": device.inspect_source(), "launch": launch_of(host.module[name])}


KERNELS = {kernel.__name__: kernel for kernel in (matmul, softmax, row_sums, affine)}

json.dump({name: emit(name, shape) for name, shape in json.loads(sys.argv[1]).items()}, sys.stdout)
