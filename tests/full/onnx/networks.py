"""Small networks with random weights, spelled as PyTorch's exporters spell them."""

import numpy as np
from kit import MICROSOFT, Cases, Graph, floats, ints, reference, whole
from onnx import TensorProto

cases = Cases()
WIDTH, HEADS = 32, 2


def conv(g, x, inputs, outputs, size, stride=1, group=1):
    weights = floats(outputs, inputs // group, size, size, scale=(group / inputs) ** 0.5 / size)
    x = g.Conv(x, weights, strides=[stride] * 2, pads=[size // 2] * 4, group=group)
    return g.BatchNormalization(
        x, floats(outputs), floats(outputs), floats(outputs), floats(outputs) ** 2 + 0.5
    )


def classifier(g, x, width):
    return g.Gemm(g.Flatten(g.GlobalAveragePool(x)), floats(10, width), floats(10), transB=1)


def resnet():
    g = Graph(11)
    x = g.Relu(conv(g, g.input(floats(2, 3, 32, 32), "pixels"), 3, 8, 7, 2))
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for inputs, stride in [(8, 2), (16, 1)]:
        y = conv(g, g.Relu(conv(g, x, inputs, 16, 3, stride)), 16, 16, 3)
        x = g.Relu(g.Add(y, conv(g, x, inputs, 16, 1, stride) if stride > 1 else x))
    # Six convolutions, two poolings and the classifier.
    cases.add("a ResNet", g, classifier(g, x, 16), kernels=9)


def mobilenet():
    g = Graph(14)
    x = g.HardSwish(conv(g, g.input(floats(1, 3, 16, 16), "pixels"), 3, 8, 3, 2))
    y = conv(g, g.Clip(conv(g, x, 8, 16, 1), 0.0, 6.0), 16, 16, 5, group=16)
    y = g.Mul(y, g.HardSigmoid(y, alpha=1 / 6))
    squeezed = g.Relu(g.Conv(g.ReduceMean(y, axes=[2, 3]), floats(4, 16, 1, 1), floats(4)))
    y = g.Mul(g.HardSigmoid(g.Conv(squeezed, floats(16, 4, 1, 1), floats(16))), y)
    # Six convolutions, two poolings, the excitation and the classifier.
    cases.add("a MobileNet", g, classifier(g, g.Add(conv(g, y, 16, 8, 1), x), 8), kernels=10)


class Transformer:
    def __init__(self, opset, dtype=np.float32):
        self.g, self.dtype = Graph(opset), dtype

    def weights(self, *shape, scale=1.0):
        return floats(*shape, scale=scale, dtype=self.dtype)

    def linear(self, x, inputs=WIDTH, outputs=WIDTH):
        return self.g.Add(
            self.weights(outputs), self.g.MatMul(x, self.weights(inputs, outputs, scale=inputs**-0.5))
        )

    def side(self, x, axis):
        return self.g.Gather(self.g.Shape(x), np.int64(axis))

    def shaped(self, x, *sides):
        g = self.g
        leading = [g.Unsqueeze(self.side(x, axis), ints(0)) for axis in (0, 1)]
        return g.Reshape(x, g.Concat(*leading, ints(*sides), axis=0))

    def heads(self, x):
        return self.g.Transpose(self.shaped(self.linear(x), HEADS, -1), perm=[0, 2, 1, 3])

    def joined(self, x):
        return self.linear(self.shaped(self.g.Transpose(x, perm=[0, 2, 1, 3]), WIDTH))

    def norm(self, x, centres=True):
        g, number = self.g, self.dtype
        d = g.Sub(x, g.ReduceMean(x, axes=[-1])) if centres else x
        root = g.Sqrt(g.Add(g.ReduceMean(g.Pow(d, number(2)), axes=[-1]), number(1e-4)))
        if centres:
            return g.Add(g.Mul(g.Div(d, root), self.weights(WIDTH)), self.weights(WIDTH))
        return g.Mul(self.weights(WIDTH), g.Mul(d, g.Div(number(1), root)))


def vit(dtype):
    t = Transformer(14, dtype)
    g = t.g
    pixels = g.input(t.weights(2, 3, 16, 16), "pixels")
    patches = g.Conv(pixels, t.weights(WIDTH, 3, 4, 4, scale=0.15), t.weights(WIDTH), strides=[4, 4])
    x = g.Transpose(g.Reshape(patches, ints(0, 0, -1)), perm=[0, 2, 1])
    shape = g.Concat(g.Unsqueeze(t.side(pixels, 0), ints(0)), ints(-1, -1), axis=0)
    shape = g.Where(g.Equal(shape, ints(-1)), np.int64(1), shape)
    x = g.Add(g.Concat(g.Expand(t.weights(1, 1, WIDTH), shape), x, axis=1), t.weights(1, 17, WIDTH))
    y = t.norm(x)
    q, k, v = t.heads(y), t.heads(y), t.heads(y)
    root = g.Cast(g.Slice(g.Shape(q), ints(-1), ints(2**63 - 1)), to=TensorProto.FLOAT)
    root = g.Cast(
        g.Div(1.0, g.Sqrt(root)), to=TensorProto.FLOAT if dtype == np.float32 else TensorProto.FLOAT16
    )
    scores = g.MatMul(g.Mul(q, g.Sqrt(root)), g.Mul(g.Transpose(k, perm=[0, 1, 3, 2]), g.Sqrt(root)))
    x = g.Add(x, t.joined(g.MatMul(g.Softmax(scores), v)))
    y = t.linear(t.norm(x), outputs=64)
    y = g.Mul(g.Mul(y, g.Add(g.Erf(g.Div(y, dtype(2**0.5))), dtype(1))), dtype(0.5))
    x = g.Add(x, t.linear(y, inputs=64))
    logits = g.Gemm(g.Gather(t.norm(x), np.int64(0), axis=1), t.weights(10, WIDTH), transB=1)
    facts = {"kernels": 13, "share": 2e-5 if dtype == np.float32 else 1e-2}
    cases.add(f"a ViT in {dtype.__name__}", g, logits, **facts)


def decoder_steps(g, outputs, ids, name, **facts):
    """A prompt with empty caches, and then a token at a time, each with the caches that ONNX Runtime gave."""
    run, feeds, others = reference(g.model(outputs)), g.feeds, []
    for token in ids:
        _, keys, values = run(feeds).values()
        mask = np.ones((1, keys.shape[2] + 1), np.int64)
        feeds = {"input_ids": ints(token)[None], "attention_mask": mask, "keys": keys, "values": values}
        others.append(feeds)
    cases.add(name, g, outputs, *others, **facts)


def decoder_inputs(g, heads, depth):
    empty = floats(1, heads, 0, depth)
    examples = {
        "input_ids": whole(0, 50, 1, 5),
        "attention_mask": np.ones((1, 5), np.int64),
        "keys": empty,
        "values": empty,
    }
    return [g.input(example, name) for name, example in examples.items()]


def decoder():
    t = Transformer(14)
    g = t.g
    ids, mask, past_keys, past_values = decoder_inputs(g, HEADS, WIDTH // HEADS)
    table, total = g.constant(t.weights(50, WIDTH)), t.side(mask, 1)
    positions = g.Range(t.side(past_keys, 2), total, np.int64(1))
    x = g.Add(g.Gather(table, ids), g.Gather(t.weights(16, WIDTH), positions))
    is_seen = g.LessOrEqual(g.Range(np.int64(0), total, np.int64(1)), g.Unsqueeze(positions, ints(1)))
    is_seen = g.And(is_seen, g.Cast(g.Unsqueeze(mask, ints(1, 2)), to=TensorProto.BOOL))
    y = t.norm(x, centres=False)
    keys, values = g.Concat(past_keys, t.heads(y), axis=2), g.Concat(past_values, t.heads(y), axis=2)
    scores = g.Div(g.MatMul(t.heads(y), g.Transpose(keys, perm=[0, 1, 3, 2])), 4.0)
    weights = g.Softmax(g.Where(is_seen, scores, np.finfo(np.float32).min))
    x = g.Add(x, t.joined(g.MatMul(weights, values)))
    y = t.linear(t.norm(x, centres=False), outputs=64)
    cubic = g.Add(y, g.Mul(g.Pow(y, 3.0), 0.044715))
    y = g.Mul(g.Mul(y, 0.5), g.Add(g.Tanh(g.Mul(cubic, (2 / np.pi) ** 0.5)), 1.0))
    logits = g.MatMul(g.Add(x, t.linear(y, inputs=64)), g.Transpose(table))
    decoder_steps(g, [logits, keys, values], [7, 31], "a decoder with a cache", kernels=14)


def built_decoder():
    """In four bits, as ONNX Runtime's model builder writes it."""
    g, width, theirs = Graph(21), 64, {"domain": MICROSOFT}
    ids, mask, *past = decoder_inputs(g, 2, 16)

    def linear(x, outputs):
        weights = whole(0, 256, outputs, 2, 16, dtype=np.uint8), floats(outputs * 2, scale=0.03)
        return g.MatMulNBits(x, *weights, K=width, N=outputs, bits=4, block_size=32, **theirs)

    lengths = g.Cast(g.Sub(g.ReduceSum(mask, ints(1)), ints(1)), to=TensorProto.INT32)
    total = g.Cast(g.Gather(g.Shape(mask), np.int64(1)), to=TensorProto.INT32)
    x = g.GatherBlockQuantized(
        whole(0, 256, 50, 32, dtype=np.uint8), ids, floats(50, 2), block_size=32, **theirs
    )
    packed = linear(g.SimplifiedLayerNormalization(x, floats(width)), 128)
    settings = {"num_heads": 4, "kv_num_heads": 2, "do_rotary": 1, "outputs": 3, **theirs}
    y, *cache = g.GroupQueryAttention(
        packed, None, None, *past, lengths, total, floats(16, 8), floats(16, 8), **settings
    )
    y = g.SkipSimplifiedLayerNormalization(x, linear(y, width), floats(width), **theirs)
    gate = linear(y, width)
    logits = linear(g.Mul(g.Mul(gate, g.Sigmoid(gate)), linear(y, width)), 50)
    decoder_steps(g, [logits, *cache], [7, 31], "a decoder in four bits", kernels=17)


for network in [resnet, mobilenet, lambda: vit(np.float32), lambda: vit(np.float16), decoder, built_decoder]:
    network()
cases.close()
