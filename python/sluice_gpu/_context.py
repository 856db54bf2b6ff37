"""What concerns the context as a whole."""

import json
import re

from ._host import Pending, attempt, js, settle


def sync() -> Pending[None]:
    """Waits for all earlier work and reads, and raises a failure among them."""
    return settle(attempt(js.sync))


def stats() -> dict[str, float]:
    """The context's counters, such as `submits` and `live_bytes`."""
    counts = json.loads(attempt(js.stats))
    return {re.sub("[A-Z]", r"_\g<0>", name).lower(): count for name, count in counts.items()}
