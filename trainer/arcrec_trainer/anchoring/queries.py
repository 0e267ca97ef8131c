"""The queries that context makes, for many lists at once."""

import numpy as np

from arcrec import context
from arcrec.arrays import Floats, RowLists
from arcrec.context import Space
from arcrec.model import ContextConstants

_CONTEXT_QUERIES = 1_000


def context_queries(space: Space, constants: ContextConstants, seen: RowLists, seed: int) -> Floats:
    """Queries like those of visitors who have liked 1 to 20 items, to tune an index on."""
    random = np.random.default_rng(seed)
    count = min(_CONTEXT_QUERIES, len(space.learnt))
    sizes = random.choice([1, 3, 10, 20], count)
    owners = random.integers(len(seen), size=count).tolist() if len(seen) else []
    pools = [seen[owner] for owner in owners[::2]]  # The other half have tastes like nobody's.
    pools = [pool for pool in pools if len(pool)]
    pools += [
        random.integers(len(space.learnt), size=20, dtype=np.int32)
        for _ in range(count - len(pools))
    ]
    picks = [random.permutation(pool)[:size] for pool, size in zip(pools, sizes, strict=True)]
    offsets = np.cumsum([0, *map(len, picks)])
    lists = RowLists(offsets, np.concatenate(picks).astype(np.int32))
    queries = visitors(space, constants.prior_weight, lists, np.ones(offsets[-1], np.float32))
    return queries[queries.any(axis=1)]


def visitors(space: Space, prior_weight: float, lists: RowLists, weights: Floats) -> Floats:
    """(lists, dim): the query of a visitor with each list. `weights` lie beside `lists.rows`."""
    starts = np.tile(space.prior, (len(lists), 1))
    return moved_each(space, starts, np.full(len(lists), prior_weight), lists, weights)


def moved_each(
    space: Space, starts: Floats, worth: np.ndarray, lists: RowLists, weights: Floats
) -> Floats:
    """`context.moved` for each line of `starts`."""
    queries = np.empty(starts.shape, np.float32)
    for line, span in enumerate(map(slice, lists.offsets[:-1], lists.offsets[1:])):
        queries[line] = context.moved(
            starts[line], float(worth[line]), space, lists.rows[span], weights[span]
        )
    return queries
