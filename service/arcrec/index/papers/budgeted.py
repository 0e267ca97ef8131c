"""What the four indexes share in Python: an effort is a number of items to scan."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.compiled import entry_point
from arcrec.errors import InputError
from arcrec.index.papers.candidates import Candidates, Points, keep_nearest, on_sphere
from arcrec.index.protocol import ladder
from arcrec.index.scanning.scoring import NO_ROWS

_NO_FLOATS = np.empty(0, np.float32)


class _Memory(threading.local):
    def __init__(self, items: int, dim: int, make_own: Callable[[], Any]) -> None:
        self.mine = Candidates.with_room(items, dim), make_own()


class BudgetedIndex(ABC):
    """At effort 0 it makes its paper's plain lookup; beyond, it goes on to that many items."""

    def __init__(self, items: int, dim: int, make_memory: Callable[[], Any]) -> None:
        self._items, self._shape = items, (dim,)
        self._memory = _Memory(items, dim, make_memory)

    def efforts(self) -> Sequence[float]:
        return [0.0, *ladder(min(16, self._items), self._items)]

    def propose(self, point: Floats, count: int, effort: float) -> Rows:
        return self.scan(point, count, effort)[0].copy()

    @abstractmethod
    def scan(
        self, point: Floats, count: int, effort: float, excluded: Rows = NO_ROWS
    ) -> tuple[Rows, int]:
        """Candidates for a list of `count`, and how many distinct items were scanned for them.

        `excluded` rows are passed over, and do not count. The thread's next search overwrites
        the candidates.
        """

    def _checked(self, point: Floats) -> Floats:
        point = np.ascontiguousarray(point, np.float32)
        if point.shape != self._shape:
            raise InputError(f"must have shape {self._shape}, not {point.shape}", "point")
        return point


class BucketIndex(BudgetedIndex):
    """Looks rows up in lists. `look_up` is the kernel that does so in `layout`."""

    def __init__(
        self,
        arrays: NamedArrays,
        shape: tuple[int, int],
        layout: Any,
        look_up: Any,
        make_memory: Callable[[], Any],
    ) -> None:
        super().__init__(*shape, make_memory)
        self._layout = layout
        has_points = "points" in arrays or "point_terms" in arrays
        self._points = Points.open(arrays, *shape) if has_points else None
        self._look_up = entry_point(look_up, layout, *self._memory.mine, _NO_FLOATS, NO_ROWS, 0)

    def scan(
        self, point: Floats, count: int, effort: float, excluded: Rows = NO_ROWS
    ) -> tuple[Rows, int]:
        point = self._checked(point)
        return self.scan_by(self._points, point, point, count, effort, excluded)

    def scan_by(
        self,
        points: Points | None,
        target: Floats,
        point: Floats,
        count: int,
        effort: float,
        excluded: Rows,
    ) -> tuple[Rows, int]:
        """`scan`, keeping the rows of `points` that cost least for `target`; without them, all.

        The caller answers for the arrays' shapes.
        """
        found, own = self._memory.mine
        excluded = np.ascontiguousarray(excluded, np.int32)
        budget = int(min(effort, self._items))
        kept = listed = self._look_up(self._layout, found, own, point, excluded, budget)
        if points is not None and 0 < count < listed:
            kept = _compiled_keep()(points, found, target, listed, count)
        return found.rows[:kept], listed


def sphere_points(points: Floats) -> NamedArrays:
    """On the sphere the nearest are the best, so a bucket index can drop the rest cheaply."""
    if not on_sphere(points):
        return {}
    return Points.arrays(points, np.ones(len(points)))


@cache
def _compiled_keep() -> Callable[..., int]:
    points = Points(_NO_FLOATS, _NO_FLOATS, 0.0)
    return entry_point(keep_nearest, points, Candidates.with_room(0, 0), _NO_FLOATS, 0, 0)
