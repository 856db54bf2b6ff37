"""ONNX's own operator cases, as its package makes them. With "some" after the folder, one for each operator."""

import copy
import re
import sys
import warnings

from kit import Cases, array_of, operators_of, reference
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

# Here ONNX's expected values are at odds with its text, with ONNX Runtime and with PyTorch: a mean counts what lies
# beyond the padding, and a resized side has a fraction. These expect what ONNX Runtime gives.
DISPUTED = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
}


def numeric(ports, values):
    """None if one is a sequence, an optional or text, which is refused at load."""
    if not all(port.type.HasField("tensor_type") for port in ports):
        return None
    arrays = {port.name: array_of(value) for port, value in zip(ports, values, strict=True)}
    return arrays if all(array.dtype.kind not in "OUSc" for array in arrays.values()) else None


def tolerance(case):
    facts = {"rtol": case.rtol, "atol": case.atol}
    if re.search("bernoulli|log1p_near_negative_one_float64", case.name):
        # They expect NumPy's random numbers, or have an input that float32 rounds to -1.
        facts["rough"] = True
    elif re.search("_dft|_stft", case.name):
        # Where a term is 0, they expect the rounding error of another transform. Ours is bound by the largest term.
        facts["share"] = 1e-6
    elif "logsoftmax_small_log_probability" in case.name:
        # They ask for the relative precision of log1p. They get the absolute tolerance of all other cases.
        facts["atol"] = 1e-7
    return facts


cases, covered = Cases(), set()
with warnings.catch_warnings(action="ignore"):
    for case in collect_testcases(None):
        graph, (inputs, outputs) = case.model.graph, case.data_sets[0]
        feeds, expected = numeric(graph.input, inputs), numeric(graph.output, outputs)
        if "some" in sys.argv[2:]:
            if (
                re.search("expanded|FLOAT8", case.name)
                or operators_of(graph) <= covered
                or None in (feeds, expected)
            ):
                continue
            covered |= operators_of(graph)
        if case.name in DISPUTED:
            expected = reference(case.model)(feeds)
        cases.write(
            case.name,
            case.model,
            [(feeds, expected)] if feeds is not None and expected else [],
            **tolerance(case),
        )
        if feeds and expected:
            # With constants for its inputs, it is computed at load, and as far as may be on the host.
            fixed = copy.deepcopy(case.model)
            fixed.graph.initializer.extend(
                numpy_helper.from_array(array, name) for name, array in feeds.items()
            )
            cases.write(case.name, fixed, [({}, expected)], fixed=True, **tolerance(case))
cases.close()
