"""Builds small models, runs them in ONNX Runtime on the CPU, and writes them as cases for support.js."""

import base64
import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

random = np.random.default_rng(16)
MICROSOFT = "com.microsoft"


def floats(*shape, scale=1.0, dtype=np.float32):
    return (random.standard_normal(shape) * scale).astype(dtype)


def whole(low, high, *shape, dtype=np.int64):
    return random.integers(low, high, shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int64)


class Graph:
    """`graph.Add(a, 1.0)` adds a node. An input is a name, None, or a constant."""

    made = 0

    def __init__(self, opset=17):
        self.opset, self.nodes, self.inputs, self.constants, self.feeds = opset, [], [], [], {}

    def name(self):
        Graph.made += 1
        return f"v{Graph.made}"

    def input(self, example, name=None):
        """All its sides are free."""
        name, example = name or self.name(), np.asarray(example)
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, kind, [None] * example.ndim))
        self.feeds[name] = example
        return name

    def constant(self, value):
        array = np.array(value, np.float32) if isinstance(value, float) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, self.name()))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, domain="", **attributes):
            names = [it if isinstance(it, str) else "" if it is None else self.constant(it) for it in inputs]
            results = [self.name() for _ in range(outputs)]
            self.nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
            return results[0] if outputs == 1 else results

        return add

    def graph(self, outputs):
        ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, self.name(), self.inputs, ports, self.constants)

    def model(self, outputs, functions=()):
        outputs = [outputs] if isinstance(outputs, str) else outputs
        domains = [("", self.opset), (MICROSOFT, 1), ("local", 1)]
        opsets = [helper.make_opsetid(*domain) for domain in domains]
        return helper.make_model(
            self.graph(outputs), opset_imports=opsets, ir_version=10, functions=functions
        )


def reference(model):
    """A function from feeds to ONNX Runtime's outputs. It rewrites nothing, so each node has its own meaning.

    On a processor without VNNI it saturates each sum of two uint8 × int8 products, so keep such weights within ±64.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    source = model if isinstance(model, str) else model.SerializeToString()
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    return lambda feeds: {
        it.name: got for it, got in zip(session.get_outputs(), session.run(None, feeds), strict=True)
    }


def encoded(arrays):
    """Every element becomes a float64."""
    text = lambda array: base64.b64encode(np.asarray(array).astype(np.float64).tobytes()).decode()
    return {
        name: {"shape": np.shape(it), "type": str(it.dtype), "data": text(it)} for name, it in arrays.items()
    }


def operators_of(graph):
    inner = [operators_of(it.g) for node in graph.node for it in node.attribute if it.HasField("g")]
    return {f"{node.domain}.{node.op_type}".lstrip(".") for node in graph.node}.union(*inner)


class Cases:
    """The folder that the command line names."""

    def __init__(self):
        self.folder, self.index = Path(sys.argv[1]), []

    def write(self, name, model, runs, **facts):
        """`model` may be a path. Each run has its feeds and the outputs expected."""
        path = model if isinstance(model, str) else str(self.folder / f"{len(self.index)}.onnx")
        if path is not model:
            Path(path).write_bytes(model.SerializeToString())
            facts["operators"] = sorted(operators_of(model.graph))
        runs = [{"feeds": encoded(feeds), "expected": encoded(expected)} for feeds, expected in runs]
        self.index.append({"name": name, "path": path, "runs": runs, **facts})

    def add(self, name, graph, outputs, *others, functions=(), **facts):
        """Expects what ONNX Runtime gives for the graph's own feeds, and for any others."""
        model = graph.model(outputs, functions)
        try:
            run = reference(model)
            runs = [(feeds, run(feeds)) for feeds in (graph.feeds, *others)]
        except Exception as error:
            error.add_note(f"in the case: {name}")
            raise
        for port in model.graph.output:
            port.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(runs[0][1][port.name].dtype)
        self.write(name, model, runs, **facts)

    def one(
        self, operator, opset, first, /, *constants, fed=True, outputs=1, steps=0, share=2e-5, **attributes
    ):
        """A model of one node. A tuple among the constants is fed instead."""
        g = Graph(opset)
        inputs = [
            g.input(it[0]) if isinstance(it, tuple) else it for it in ((first,) if fed else first, *constants)
        ]
        name = " ".join(
            [
                operator,
                str(opset),
                *(f"{key}={value}" for key, value in attributes.items() if key != "domain"),
            ]
        )
        self.add(
            name, g, getattr(g, operator)(*inputs, outputs=outputs, **attributes), steps=steps, share=share
        )

    def theirs(self, operator, *inputs, **attributes):
        self.one(operator, 21, *inputs, domain=MICROSOFT, **attributes)

    def close(self):
        (self.folder / "index.json").write_text(json.dumps(self.index))


def array_of(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
