"""How many cores this process may use, and how much cache they have."""

import math
import os
from pathlib import Path


def available_cores() -> int:
    """The cores this process may run on, which in a container can be fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cache_bytes() -> float:
    """The size of the last level of cache, or infinity where the system does not tell."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")  # such as 8192K
    return max((1024 * int(size.read_text().rstrip("K\n")) for size in sizes), default=math.inf)
