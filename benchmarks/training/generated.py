"""Generated rating logs of any size: long-tailed users and items, in clusters of taste."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.random import Generator

_USERS_AT_ONCE = 10_000
_TASTES = 3  # clusters a user
_OWN_SHARE = 0.75  # of a user's events that fall in those
_START, _SECONDS = 1_600_000_000, 3 * 365 * 86_400


def write_log(path: Path, rows: int, users: int, items: int, seed: int = 0) -> None:
    """A Parquet file of exactly `rows` distinct pairs, with ratings and times."""
    random = np.random.default_rng(seed)
    activity = random.lognormal(0, 1, users).clip(0.1, 12)
    counts = np.diff(np.rint(np.cumsum(activity) * (rows / activity.sum())), prepend=0).astype(int)
    item_ids = random.permutation(items).astype(np.int32)
    tables = (
        _events(counts[first : first + _USERS_AT_ONCE], first, item_ids, random)
        for first in range(0, users, _USERS_AT_ONCE)
    )
    table = next(tables)
    with pq.ParquetWriter(path, table.schema) as writer:
        writer.write_table(table)
        for table in tables:
            writer.write_table(table)


def _events(
    counts: np.ndarray, first_user: int, item_ids: np.ndarray, random: Generator
) -> pa.Table:
    """Item n is the n-th most popular, and lies in cluster n modulo the number of clusters."""
    items = len(item_ids)
    clusters = max(int(np.sqrt(items) / 3), 2)
    tastes = _long_tailed(clusters, (len(counts), _TASTES), random)
    pairs, missing = np.empty(0, np.int64), counts
    while missing.any():  # Repeats are dropped and drawn again, in the end from all items.
        users = np.repeat(np.arange(len(counts)), missing)
        drawn = _long_tailed(items, len(users), random)
        own = (
            drawn // clusters * clusters + tastes[users, random.integers(_TASTES, size=len(users))]
        )
        drawn = np.where((random.random(len(users)) < _OWN_SHARE) & (own < items), own, drawn)
        if missing.sum() < counts.sum() / 20:
            drawn = random.integers(items, size=len(users))
        pairs = np.sort(np.concatenate([pairs, users * items + drawn]))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        missing = counts - np.bincount(pairs // items, minlength=len(counts))
    users, drawn = np.divmod(pairs, items)
    in_taste = (tastes[users] == (drawn % clusters)[:, None]).any(axis=1)
    stars = np.rint(3 + 0.9 * in_taste + random.standard_normal(len(users))).clip(1, 5)
    joined = random.random(len(counts))[users]
    times = _START + _SECONDS * (joined + (1 - joined) * random.random(len(users)))
    return pa.table(
        {
            "user_id": (users + first_user).astype(np.int32),
            "item_id": item_ids[drawn],
            "rating": stars.astype(np.int8),
            "timestamp": times.astype(np.int64),
        }
    )


def _long_tailed(count: int, size: int | tuple[int, int], random: Generator) -> np.ndarray:
    """Ranks below `count`, by Zipf's law with a flattened head."""
    head = count / 200 + 1
    return (
        (head * ((count / head + 1) ** random.random(size) - 1)).astype(np.int64).clip(0, count - 1)
    )
