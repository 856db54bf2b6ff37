"""The operators that ONNX Runtime adds: fused, quantised, and in blocks."""

import numpy as np
from kit import MICROSOFT, Cases, Graph, floats, ints, whole
from onnx import TensorProto, helper

cases = Cases()
one, theirs = cases.one, cases.theirs
f32, i32, u8, i8 = np.float32, np.int32, np.uint8, np.int8


def fused():
    x, row = floats(2, 5, 8), lambda: floats(8)
    theirs("Gelu", x)
    theirs("BiasGelu", x, row())
    theirs("FastGelu", x, row())
    theirs("QuickGelu", x)
    theirs("FusedMatMul", x, floats(3, 8), transB=1, alpha=0.5)
    theirs("FusedMatMul", floats(2, 8, 5), floats(2, 8, 3), transA=1)
    theirs("FusedGemm", floats(5, 8), floats(3, 8), floats(3), transB=1, activation="Tanh")
    theirs("FusedGemm", floats(5, 8), floats(8, 3), alpha=2.0, activation="LeakyRelu", activation_alpha=0.25)
    theirs(
        "FusedConv",
        floats(1, 2, 5, 5),
        floats(3, 2, 3, 3),
        floats(3),
        activation="Clip",
        activation_params=[0.0, 2.0],
    )
    one("SimplifiedLayerNormalization", 17, x, row(), epsilon=0.01)
    theirs("SkipLayerNormalization", x, (floats(2, 5, 8),), row(), row(), row())
    g = Graph()
    results = g.SkipSimplifiedLayerNormalization(
        g.input(x), floats(2, 5, 8), row(), outputs=4, domain=MICROSOFT
    )
    g.nodes[0].output[1:3] = ["", ""]
    cases.add("SkipSimplifiedLayerNormalization", g, [results[0], results[3]])
    ids, mask = whole(0, 9, 2, 5, dtype=i32), i32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
    theirs(
        "EmbedLayerNormalization",
        ids,
        (ids % 2,),
        floats(9, 8),
        floats(7, 8),
        floats(2, 8),
        row(),
        row(),
        (mask,),
        outputs=2,
    )

    for padding in [mask, i32([5, 2]), i32([5, 4, 0, 1])]:
        theirs(
            "Attention",
            x,
            floats(8, 24, scale=0.4),
            floats(24),
            (padding,),
            num_heads=2,
            scale=0.1 * padding.size,
        )
    past = (floats(2, 2, 2, 3, 4),)
    theirs(
        "Attention",
        x,
        floats(8, 24, scale=0.4),
        floats(24),
        None,
        past,
        outputs=2,
        num_heads=2,
        unidirectional=1,
    )
    others, cache = (
        [(floats(2, 5, 8),), (floats(2, 5, 8),)],
        lambda heads, length: (floats(2, heads, length, 4),),
    )
    theirs("MultiHeadAttention", x, *others, floats(24), (mask,), floats(1, 2, 5, 5), num_heads=2)
    theirs(
        "MultiHeadAttention",
        x,
        *others,
        *[None] * 3,
        cache(2, 3),
        cache(2, 3),
        outputs=3,
        num_heads=2,
        unidirectional=1,
    )
    theirs("MultiHeadAttention", x, cache(2, 7), cache(2, 7), num_heads=2, scale=0.3)
    theirs("RotaryEmbedding", x, (whole(0, 9, 2, 5),), floats(9, 2), floats(9, 2), interleaved=1)
    theirs("RotaryEmbedding", x, (ints(3),), floats(9, 1), floats(9, 1), num_heads=2, rotary_embedding_dim=2)

    heads, tables = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}, [floats(12, 8), floats(12, 8)]
    wide = lambda length: [(floats(2, 2, length, 16),), (floats(2, 2, length, 16),)]
    theirs(
        "GroupQueryAttention",
        floats(2, 5, 128),
        None,
        None,
        *wide(0),
        (i32([4, 4]),),
        i32(5),
        *tables,
        do_rotary=1,
        **heads,
    )
    step = [floats(2, 1, 64), (floats(2, 1, 32),), (floats(2, 1, 32),)]
    theirs(
        "GroupQueryAttention",
        *step,
        *wide(6),
        (i32([6, 6]),),
        i32(7),
        *tables,
        do_rotary=1,
        rotary_interleaved=1,
        **heads,
    )
    theirs(
        "GroupQueryAttention",
        *step,
        *wide(6),
        (i32([6, 6]),),
        i32(7),
        local_window_size=3,
        softcap=2.0,
        **heads,
    )
    g = Graph(21)
    inputs = [
        g.input(it[0] if isinstance(it, tuple) else it) for it in [*step, *wide(9), i32([6, 2]), i32(7)]
    ]
    cases.add(
        "GroupQueryAttention in a cache with room to spare",
        g,
        g.GroupQueryAttention(*inputs, domain=MICROSOFT, **heads)[0],
    )


def quantized():
    a, b, x = whole(0, 256, 3, 40, dtype=u8), whole(-60, 60, 40, 6, dtype=i8), floats(3, 40)
    by, per_column = lambda scale, zero: [f32(scale), u8(zero)], [floats(6) ** 2, whole(-3, 3, 6, dtype=i8)]
    theirs("MatMulIntegerToFloat", a, b, f32(0.1), per_column[0], u8(7), per_column[1], floats(6))
    theirs("DynamicQuantizeMatMul", x, b, *per_column, floats(6))
    theirs(
        "QGemm",
        a,
        *by(0.1, 120),
        b.T.copy(),
        f32(0.01),
        i8(0),
        whole(-99, 99, 6, dtype=i32),
        *by(0.3, 99),
        transB=1,
        steps=1,
    )
    theirs("QLinearAdd", a, *by(0.1, 120), a[0], *by(0.2, 3), *by(0.3, 50), steps=1)
    theirs("QLinearMul", a, *by(0.1, 120), a[0], *by(0.2, 3), *by(3, 128), steps=1)
    theirs("QLinearSigmoid", a, *by(0.05, 120), *by(1 / 256, 0), steps=1)
    theirs("QLinearLeakyRelu", a, *by(0.05, 120), *by(0.04, 30), steps=1, alpha=0.1)
    theirs("QLinearGlobalAveragePool", a.reshape(1, 3, 5, 8), *by(0.05, 120), *by(0.01, 128), steps=1)
    theirs(
        "QLinearAveragePool",
        a.reshape(1, 3, 5, 8),
        *by(0.05, 120),
        *by(0.04, 128),
        steps=1,
        kernel_shape=[2, 2],
    )
    theirs("QLinearSoftmax", a, *by(0.05, 120), *by(1 / 256, 0), steps=1, axis=-1, opset=13)
    theirs("QLinearConcat", *by(0.1, 100), (a,), *by(0.05, 120), a, *by(0.2, 3), fed=False, steps=1, axis=1)
    theirs(
        "QAttention", a[None], b, floats(6), f32(0.01), f32(0.01), (i32([2]),), u8(128), i8(0), num_heads=1
    )
    theirs("QuantizeLinear", x, f32(0.001), np.int16(5), steps=1)
    theirs("DequantizeLinear", a, *by(0.1, 7))


def blocks():
    def product(bits, size, length, zeros=None, dtype=f32, *rest):
        count = -(-length // size)
        weights = [whole(0, 256, 6, count, size * bits // 8, dtype=u8), floats(6 * count, dtype=dtype)]
        given = {
            "bytes": whole(0, 256, 6 * -(-count * bits // 8), dtype=u8),
            "floats": floats(6 * count) + 8,
            None: None,
        }[zeros]
        sizes = {"K": length, "N": 6, "bits": bits, "block_size": size}
        theirs("MatMulNBits", floats(2, 3, length, dtype=dtype), *weights, given, *rest, **sizes)

    product(4, 32, 96, "bytes", f32, None, floats(6))
    product(4, 64, 100)
    product(4, 32, 64, None, np.float16)
    product(4, 128, 128, "floats")
    product(4, 16, 40, "bytes")
    product(4, 16, 32, None, f32, whole(0, 2, 32, dtype=i32))
    product(8, 32, 64, "bytes")
    product(2, 32, 96)

    picks, nibbles = (ints(4, 0, -1, 2).reshape(2, 2),), helper.tensor_dtype_to_np_dtype
    theirs(
        "GatherBlockQuantized",
        whole(0, 256, 5, 32, dtype=u8),
        picks,
        floats(5, 2),
        block_size=32,
        bits=4,
        fed=False,
    )
    theirs(
        "GatherBlockQuantized",
        whole(0, 256, 5, 48, dtype=u8),
        picks,
        floats(5, 3),
        whole(0, 256, 5, 3, dtype=u8),
        block_size=16,
        bits=8,
        fed=False,
    )
    signed = lambda *shape: whole(-8, 8, *shape).astype(nibbles(TensorProto.INT4))
    theirs(
        "GatherBlockQuantized", signed(5, 128), picks, floats(5, 2), signed(5, 2), block_size=64, fed=False
    )
    theirs("GatherBlockQuantized", signed(5, 32), picks, floats(5, 1), block_size=32, fed=False)
    theirs(
        "GatherBlockQuantized",
        signed(32, 5),
        picks,
        floats(2, 5),
        block_size=16,
        gather_axis=1,
        quantize_axis=0,
        fed=False,
    )
    theirs(
        "GatherBlockQuantized",
        whole(0, 16, 5, 32).astype(nibbles(TensorProto.UINT4)),
        picks,
        floats(5, 1),
        block_size=32,
        fed=False,
    )


for family in [fused, quantized, blocks]:
    family()
cases.close()
