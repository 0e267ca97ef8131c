"""How many cores this process may use."""

import os


def available_cores() -> int:
    """The cores this process may run on, which in a container can be fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
