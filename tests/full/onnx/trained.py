"""What ONNX Runtime gives for a published model. The arguments are the folder, the model's kind, and its path."""

import sys

import numpy as np
import onnx
from kit import Cases, floats, ints, reference, whole

kind, path = sys.argv[2:]


def sentences(batch, length):
    ids = whole(1000, 20000, batch, length)
    ids[:, 0], ids[:, -1] = 101, 102
    mask = np.ones_like(ids)
    mask[1:, length // 2 :] = 0
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def phonemes():
    """With scales of zero it draws no noise."""
    ids = ints(1, 20, 14, 2)[None]
    return {"input": ids, "input_lengths": ints(ids.size), "scales": np.float32([0, 1, 0])}


def styled():
    return {
        "input_ids": ints(0, 50, 83, 0)[None],
        "style": floats(1, 256, scale=0.1),
        "speed": np.float32([4]),
    }


def without_phases():
    """Kokoro listens to the phases of terms that are only rounding errors, so each is taken from itself."""
    model = onnx.load(path)
    name = "/decoder/decoder/generator/Where_1_output_0"
    at = next(at for at, node in enumerate(model.graph.node) if name in node.output)
    model.graph.node[at].output[0] = "phases"
    model.graph.node.insert(at + 1, onnx.helper.make_node("Sub", ["phases", "phases"], [name]))
    return model


feeds = {"text": [sentences(2, 6), sentences(1, 4)], "piper": [phonemes()], "kokoro": [styled()]}[kind]
model = without_phases() if kind == "kokoro" else path
run, cases = reference(model), Cases()
cases.write(kind, model, [(each, run(each)) for each in feeds])
cases.close()
