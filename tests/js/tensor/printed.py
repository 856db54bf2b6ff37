"""Writes printed.json, which is what NumPy prints for some arrays: python printed.py [RANDOM_CASES] > printed.json"""

import json
import sys

import numpy as np

# Each is a dtype, a shape, and values that repeat to fill it.
CASES: list[tuple[str, list[int], list[float]]] = [
    *[("float32", [], [x]) for x in (0, -0.0, 1, 0.1, 1e-4, 0.00012345679, 999999.9, 1e6, 1.5e20, np.nan)],
    ("float16", [], [1000]),
    ("bool", [], [1]),
    ("int32", [], [-7]),
    ("float32", [2, 0, 3], []),
    ("float32", [2, 3], [1, 2.5, -3, 0, -0.0, 100.125]),
    ("float32", [3], [1 / 3, 0.001234567891, 1e-3]),
    ("float32", [4], [np.nan, -np.inf, np.inf, 1]),
    ("float32", [3], [np.nan, -np.inf, 1e-7]),
    ("float32", [2], [np.nan, np.inf]),
    ("float32", [2], [1, 1000]),
    ("float32", [2], [1, 1001]),
    ("float32", [2], [1e-4, 1e-3]),
    ("float32", [3], [1e-5, 1.2345678, 3.4028235e38]),
    ("float32", [3], [2**-126, 2**25, 2**90]),
    ("float16", [3], [0.1, 0.333, 99.9]),
    ("float16", [3], [65504, 6e-8, 0.1]),
    ("bool", [2, 2], [1, 0, 0]),
    ("bool", [3], [1]),
    ("uint8", [2, 2, 2], [0, 255, 7]),
    ("uint32", [2], [4294967295, 1]),
    ("int32", [2, 30], [-2147483648, 5, 77]),
    ("int32", [38], [1]),
    ("int32", [1001], [1, 22, 3, 4, 5, 6, 7, 8, 99999]),
    ("float32", [7, 200], [0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9, -10.25]),
    ("uint8", [7, 2, 80], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]),
]

random = np.random.default_rng(1)
for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 24):
    kind = str(random.choice(["float32", "float32", "float16"]))
    reach = 30 if kind == "float32" and random.random() < 0.3 else 4
    scale = 10.0 ** (random.integers(-reach, reach) + random.integers(0, random.integers(1, 4), 7) * 0.5)
    numbers = np.round(random.normal(size=7), random.integers(0, 9)) * scale
    sides = [[], [7], [2, 9], [2, 1, 3], [1200]][random.integers(5)]
    CASES.append((kind, sides, numbers.tolist()))

lines = []
for dtype, shape, values in CASES:
    typed = np.array(values).astype(dtype)
    # As text, since JSON has no NaN.
    exact = " ".join(str(float(x)).replace("inf", "Infinity") for x in typed)
    lines.append(json.dumps([dtype, shape, exact, str(np.resize(typed, shape))]))
print("[\n" + ",\n".join(lines) + "\n]")
