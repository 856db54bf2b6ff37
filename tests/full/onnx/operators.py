"""What ONNX's own cases do not reach: older opsets, recurrent layers with all their inputs, and control flow."""

import numpy as np
from kit import Cases, Graph, floats, ints, whole
from onnx import TensorProto, helper

cases = Cases()
one, theirs = cases.one, cases.theirs
f32, i32, u8, i8 = np.float32, np.int32, np.uint8, np.int8


def old_opsets():
    x, image = floats(2, 3, 4), floats(1, 4, 5, 6)
    for operator in ["Softmax", "LogSoftmax", "Hardmax"]:
        one(operator, 11, x)
    one("Softmax", 7, x, axis=0)
    one("Clip", 7, x, min=-0.5)
    one("Slice", 9, x, starts=[1, -3], ends=[2, 100], axes=[0, 2])
    one("Pad", 10, x, pads=[0, 1, -1, 0, 2, 1], value=2.5)
    one("Pad", 10, x, pads=[0, 0, 2, 0, 0, 1], mode="reflect")
    one("Squeeze", 11, floats(1, 3, 1), axes=[-1])
    one("Unsqueeze", 11, x, axes=[4, 0])
    one("Split", 11, x, outputs=2, axis=2, split=[1, 3])
    one("ReduceSum", 11, x, axes=[1], keepdims=0)
    one("ReduceMax", 13, x, axes=[0, 2])
    one("TopK", 9, x, outputs=2, k=2)
    one("Scatter", 9, floats(3, 3), ints(1, 0).reshape(1, 2), floats(1, 2))
    one("Dropout", 7, x, ratio=0.3)
    one("BatchNormalization", 7, x, floats(3), floats(3), floats(3), floats(3) ** 2, spatial=1)
    one("GroupNormalization", 21, image, floats(4), floats(4), num_groups=2)
    one("Upsample", 7, image, scales=[1.0, 1.0, 2.0, 1.5])
    one("Upsample", 9, image, f32([1, 1, 2, 3]), mode="linear")
    one("Resize", 10, image, f32([1, 1, 0.6, 1.7]))
    one(
        "Resize",
        11,
        image,
        f32([]),
        f32([]),
        ints(1, 4, 7, 3),
        coordinate_transformation_mode="tf_half_pixel_for_nn",
    )
    one("Resize", 13, x, None, f32([1, 1, 2.5]), mode="linear")
    one(
        "RoiAlign",
        10,
        image,
        (f32([[0, 1, 4, 3.5], [2, 2, 9, 9]]),),
        ints(0, 0),
        output_height=2,
        output_width=3,
    )
    one(
        "Conv",
        11,
        floats(2, 4, 4, 5, 3),
        floats(6, 2, 2, 3, 2),
        floats(6),
        group=2,
        strides=[2, 1, 1],
        pads=[1] * 6,
    )
    one(
        "ConvTranspose",
        11,
        floats(1, 4, 7),
        floats(4, 1, 3),
        group=4,
        strides=[2],
        pads=[1, 1],
        output_padding=[1],
    )
    one(
        "ConvInteger", 10, whole(0, 256, 1, 64, 4, 4, dtype=u8), whole(200, 256, 2, 64, 3, 3, dtype=u8), u8(3)
    )
    one(
        "MatMulInteger",
        10,
        whole(0, 256, 2, 3, 70, dtype=u8),
        whole(-64, 64, 70, 5, dtype=i8),
        u8(9),
        i8(-4),
    )


def recurrent():
    x, lengths = floats(5, 3, 4), (i32([5, 2, 3]),)
    both = {"direction": "bidirectional", "hidden_size": 6}
    weights = lambda gates: [
        floats(2, 6 * gates, 4),
        floats(2, 6 * gates, 6, scale=0.3),
        floats(2, 12 * gates),
    ]
    one(
        "LSTM", 7, x, *weights(4), lengths, floats(2, 3, 6), floats(2, 3, 6), floats(2, 18), outputs=3, **both
    )
    one("LSTM", 14, x, *weights(4), outputs=3, clip=0.7, input_forget=1, **both)
    one("GRU", 7, x, *weights(3), lengths, outputs=2, linear_before_reset=1, **both)
    mixed = {"activations": ["HardSigmoid", "Tanh", "Sigmoid", "LeakyRelu"], "activation_alpha": [0.3, 0.1]}
    one("GRU", 14, x, *weights(3), outputs=2, activation_beta=[0.4], **mixed, **both)
    one("RNN", 7, x, *weights(1), lengths, outputs=2, activations=["Relu", "Tanh"], **both)
    packed = [
        whole(-60, 60, 2, 4, 24, dtype=i8),
        whole(-60, 60, 2, 6, 24, dtype=i8),
        floats(2, 48),
        *[None] * 4,
    ]
    scales = [f32([0.01, 0.02]), i8([0, 0])] * 2
    # ONNX Runtime rounds each state to 8 bits.
    theirs("DynamicQuantizeLSTM", x, *packed, *scales, outputs=3, share=0.03, **both)


def body(opset, *types):
    """A graph with inputs of those types. Floats have any shape, and the others are scalars."""
    g = Graph(opset)
    g.inputs = [
        helper.make_tensor_value_info(g.name(), kind, None if kind == TensorProto.FLOAT else [])
        for kind in types
    ]
    return g, *(port.name for port in g.inputs)


def control():
    g = Graph(16)
    x = g.input(floats(3))
    loop, turn, _, total = body(16, TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT)
    (even,), (odd,) = body(16), body(16)
    branches = {
        "then_branch": even.graph([even.Add(total, x)]),
        "else_branch": odd.graph([odd.Mul(total, 1.5)]),
    }
    after = loop.If(loop.Equal(loop.Mod(turn, np.int64(2)), np.int64(0)), **branches)
    goes_on = loop.Less(loop.ReduceMax(loop.Abs(after), keepdims=0), 20.0)
    results = g.Loop(
        np.int64(30), np.bool_(True), x, body=loop.graph([goes_on, after, loop.Neg(after)]), outputs=2
    )
    cases.add(
        "a Loop that ends by its data, with an If that reads outer values",
        g,
        results,
        {x: floats(3, scale=9)},
    )

    g = Graph(16)
    scan, state, row = body(16, TensorProto.FLOAT, TensorProto.FLOAT)
    after = scan.Tanh(scan.Add(state, row))
    settings = {
        "scan_input_axes": [1],
        "scan_input_directions": [1],
        "scan_output_axes": [1],
        "num_scan_inputs": 1,
    }
    scanned = scan.graph([after, scan.Identity(after)])
    cases.add(
        "a Scan backwards", g, g.Scan(floats(2), g.input(floats(2, 4)), body=scanned, outputs=2, **settings)
    )

    g = Graph(16)
    items = g.SplitToSequence(g.input(floats(5, 2)), np.int64(2))
    items = g.SequenceErase(
        g.SequenceInsert(items, g.SequenceAt(items, np.int64(-1)), np.int64(0)), np.int64(2)
    )
    more = g.SequenceInsert(g.SequenceEmpty(), g.ConcatFromSequence(items, axis=0))
    stacked = g.ConcatFromSequence(
        g.SequenceConstruct(*[g.SequenceAt(more, np.int64(0))] * 2), axis=1, new_axis=1
    )
    cases.add("sequences", g, [stacked, g.SequenceLength(items)])

    def function(name, node, opset):
        node.attribute.add(name="axis", ref_attr_name="along", type=2)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
        return helper.make_function("local", name, ["a"], ["b"], [node], opsets, attributes=["along"])

    inner = function("Inner", helper.make_node("Softmax", ["a"], ["b"]), 16)
    outer = function("Outer", helper.make_node("Inner", ["a"], ["b"], domain="local"), 16)
    outer.node[0].attribute[0].name = "along"
    g = Graph(16)
    x = g.input(floats(2, 3, 4))
    cases.add(
        "functions",
        g,
        [g.Outer(x, domain="local", along=1), g.Inner(x, domain="local", along=0)],
        functions=[inner, outer],
    )


for family in [old_opsets, recurrent, control]:
    family()
cases.close()
