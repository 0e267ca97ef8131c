"""How long-running work says where it is, and how long each stage took."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

Progress = Callable[[str, float], None]
"""Called with the name of a stage and the share of it that is done, from 0 to 1."""

CHOOSING = "Choosing settings"
FITTING = "Fitting"
CALIBRATING = "Calibrating context"


def silent(stage: str, share: float) -> None:
    """The progress of a caller that does not want any."""


@contextmanager
def announced(progress: Progress, stage: str) -> Iterator[None]:
    """Reports a stage as it begins and as it ends."""
    progress(stage, 0)
    yield
    progress(stage, 1)


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """A stage that is entered again adds to its time."""
        started = perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + perf_counter() - started
