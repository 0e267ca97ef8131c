"""The KD-tree and the PCA-tree. They differ in their axes and in where they cut."""

from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from arcrec.arrays import Floats, NamedArrays, Rows
from arcrec.compiled import entry_point
from arcrec.index.papers.budgeted import BudgetedIndex
from arcrec.index.papers.candidates import on_sphere, squared_lengths
from arcrec.index.papers.forest import Chooser, Forest, Form, Positions, grow, leaf_arrays
from arcrec.index.papers.heap import Heap
from arcrec.index.papers.tree_search import search
from arcrec.index.protocol import Job, Settings
from arcrec.index.scanning.scoring import NO_ROWS
from arcrec.lanes import whole_lanes

LEAF_SIZE = 64
WIDEST = 5  # each tree of a forest cuts one of this many widest coordinates, as in FLANN


class KdSettings(Settings):
    trees: int = Field(1, ge=1, le=64)
    leaf_size: int = Field(LEAF_SIZE, ge=1, description="The most items in a leaf")


class PcaSettings(Settings):
    depth: int | None = Field(None, ge=0, le=30)
    boosting: int = Field(1, ge=0, le=1, description="1 also scans the leaves one turn away")

    def sized_for(self, items: int, dim: int) -> Settings:
        depth = _depth_for(items, LEAF_SIZE) if self.depth is None else self.depth
        return self.model_copy(update={"depth": min(depth, items.bit_length() - 1)})


class _Tree(BudgetedIndex):
    def __init__(self, arrays: NamedArrays, form: Form, items: int, dim: int) -> None:
        self._forest = forest = Forest.open(arrays, form, items, dim)
        queue = partial(Heap.with_room, len(forest.coordinates))
        super().__init__(items, dim, queue)
        examples = (forest, *self._memory.mine, forest.shifts, NO_ROWS, 0, 0)
        self._search = cast(Any, entry_point(search, *examples))

    def scan(
        self, point: Floats, count: int, effort: float, excluded: Rows = NO_ROWS
    ) -> tuple[Rows, int]:
        found, branches = self._memory.mine
        point, excluded = self._checked(point), np.ascontiguousarray(excluded, np.int32)
        count = max(1, min(count, self._items))
        budget = int(min(max(effort, count), self._items)) if effort else 0
        kept, listed = self._search(self._forest, found, branches, point, excluded, count, budget)
        return found.rows[:kept], listed


class KdTree(_Tree):
    """Cuts each node on its widest coordinate. The effort is the budget c."""

    settings_type: ClassVar[type[Settings]] = KdSettings

    @staticmethod
    def build(points: Floats, settings: KdSettings, job: Job) -> NamedArrays:
        random = np.random.default_rng(job.seed)
        choices = 1 if settings.trees == 1 else min(WIDEST, points.shape[1])

        def widest(level: int, rows: Rows, starts: Positions) -> NDArray[np.intp]:
            ordered, sizes = centred[rows], np.diff(starts, append=len(rows))[:, None]
            sums = np.add.reduceat(ordered, starts, dtype=np.float64)
            spreads = np.add.reduceat(np.square(ordered, dtype=np.float64), starts)
            ranking = np.argsort(sums**2 / sizes - spreads, axis=1, kind="stable")
            return ranking[np.arange(len(starts)), random.integers(choices, size=len(starts))]

        mean = points.mean(axis=0, dtype=np.float64)
        centred = (points - mean).astype(np.float32)
        depth = _depth_for(len(points), settings.leaf_size)
        arrays = _forest_arrays(points, centred, depth, [widest] * settings.trees)
        return arrays | _frame_arrays(np.empty((0, len(mean))), -mean)

    def __init__(self, arrays: NamedArrays, settings: KdSettings, items: int, dim: int) -> None:
        form = Form(settings.trees, _depth_for(items, settings.leaf_size))
        super().__init__(arrays, form, items, dim)


class PcaTree(_Tree):
    """Cuts level l on principal axis l (Bachrach et al.). Effort 0 is their search."""

    settings_type: ClassVar[type[Settings]] = PcaSettings

    @staticmethod
    def build(points: Floats, settings: PcaSettings, job: Job) -> NamedArrays:
        def by_level(level: int, rows: Rows, starts: Positions) -> NDArray[np.intp]:
            return np.full(len(starts), level % points.shape[1])

        mean = points.mean(axis=0, dtype=np.float64)
        axes = principal_axes(points - mean)
        rotated = ((points - mean) @ axes).astype(np.float32)
        arrays = _forest_arrays(points, rotated, settings.depth or 0, [by_level])
        return arrays | _frame_arrays(axes, -mean @ axes)

    def __init__(self, arrays: NamedArrays, settings: PcaSettings, items: int, dim: int) -> None:
        form = Form(1, settings.depth or 0, rotated=True, boosting=bool(settings.boosting))
        super().__init__(arrays, form, items, dim)


def principal_axes(centred: NDArray[np.float64]) -> NDArray[np.float64]:
    """(dim, dim): columns by falling variance, each with its largest entry positive."""
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    return np.asarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))]))


def _depth_for(items: int, leaf_size: int) -> int:
    return ((items - 1) // leaf_size).bit_length()


def _forest_arrays(
    points: Floats, moved: Floats, depth: int, choosers: list[Chooser]
) -> NamedArrays:
    """One tree for each chooser, over `moved`: the points centred, and perhaps rotated."""
    trees = [grow(moved, depth, choose) for choose in choosers]
    rows, coordinates, edges = map(np.concatenate, zip(*trees, strict=True))
    terms = squared_lengths(moved)
    if on_sphere(points):  # A point at the origin must rank by its product too, as if on it.
        terms += 1 - squared_lengths(points)
    leaves = leaf_arrays(rows.reshape(len(trees), -1), moved, terms, depth)
    return leaves | {"tree_coordinates": coordinates, "tree_edges": edges}


def _frame_arrays(axes: NDArray[np.float64], shifts: NDArray[np.float64]) -> NamedArrays:
    padding = (0, whole_lanes(len(shifts)) - len(shifts))
    return {
        "tree_axes": np.pad(axes, ((0, 0), padding)).astype(np.float32, order="C"),
        "tree_shifts": np.pad(shifts, padding).astype(np.float32),
    }
