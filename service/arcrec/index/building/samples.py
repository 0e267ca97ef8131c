"""The queries that an index is shaped by, tuned on and checked on. No user serves twice."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, RowLists
from arcrec.index.scanning.scoring import LONGEST_QUERY
from arcrec.model import Model

USERS = 8192
FEWEST_USERS = 1024  # with fewer, items make up the number
ITEMS = 1024


class Sample(NamedTuple):
    queries: Floats
    excluded: RowLists

    def take(self, numbers: NDArray[np.intp]) -> "Sample":
        return Sample(self.queries[numbers], self.excluded.take(numbers))

    def first(self, count: int) -> "Sample":
        return self.take(np.arange(min(count, len(self.queries))))

    def without_exclusions(self) -> "Sample":
        return Sample(self.queries, RowLists.empty(len(self.queries)))


class Samples(NamedTuple):
    shaping: Sample
    tuning: Sample
    checking: Sample
    similar: Sample  # items, each of which excludes itself
    context: Sample


def draw_samples(model: Model, seen: RowLists, context: Floats | None, seed: int) -> Samples:
    random = np.random.default_rng(seed)

    def draw(queries: Floats, excluded: RowLists, count: int) -> Sample:
        numbers = random.choice(len(queries), min(count, len(queries)), replace=False)
        lengths = np.linalg.norm(queries[numbers].astype(np.float64), axis=1)
        return Sample(queries, excluded).take(numbers[(lengths > 0) & (lengths < LONGEST_QUERY)])

    rows = np.arange(len(model.item_vectors), dtype=np.int32)
    themselves = RowLists(np.arange(len(rows) + 1), rows)
    users = draw(model.user_vectors, seen, USERS)
    if len(users.queries) < FEWEST_USERS:
        missing = FEWEST_USERS - len(users.queries) if len(users.queries) else USERS
        users = _joined(users, draw(model.item_vectors, themselves, missing))
    if len(users.queries) == 0:
        users = Sample(np.ones((1, model.dim), np.float32), RowLists.empty(1))
    order = random.permutation(len(users.queries))
    # Tuning comes first in a small sample: its margin grows as its share shrinks.
    eighth = len(order) // 8
    tuned = max(3 * eighth, min(USERS * 3 // 8, len(order) - 2 * eighth))
    tuning, checking, shaping = map(users.take, np.split(order, [tuned, tuned + eighth]))
    context = model.user_vectors[:0] if context is None else context
    return Samples(
        shaping,
        tuning,
        checking if eighth else tuning,
        draw(model.item_vectors, themselves, ITEMS),
        draw(context, RowLists.empty(len(context)), ITEMS),
    )


def _joined(first: Sample, second: Sample) -> Sample:
    offsets = [first.excluded.offsets, first.excluded.offsets[-1] + second.excluded.offsets[1:]]
    rows = [first.excluded.rows, second.excluded.rows]
    excluded = RowLists(np.concatenate(offsets), np.concatenate(rows))
    return Sample(np.concatenate([first.queries, second.queries]), excluded)
