"""Runs the program that it is given, and answers each line of JSON by calling a method of that program's `Bench`."""

import json
import sys
from typing import Any

# What a library prints must not pass for a reply.
replies, sys.stdout = sys.stdout, sys.stderr
program: dict[str, Any] = {}
exec(sys.argv[1], program)  # noqa: S102 (it is the benchmark's own source)
bench = program["Bench"]()
for line in sys.stdin:
    method, arguments = json.loads(line)
    try:
        reply = json.dumps({"value": getattr(bench, method)(**arguments)}, allow_nan=False)
    except Exception as error:  # noqa: BLE001 (one row's failure must not cost the later ones)
        reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
    print(reply, file=replies, flush=True)
