"""Weighted k-means, with the same result on any number of threads."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from arcrec.arrays import Floats
from arcrec.index.protocol import Job

ROUNDS = 8
POINTS_PER_CLUSTER = 96  # more move the means too little to pay for the time
_MOVED_SHARE = 0.08  # of the means, in each round but the last few
_SETTLING_ROUNDS = 3
_CHUNK = 512

Labels = NDArray[np.intp]
Weights = NDArray[np.float64]


def cluster(points: Floats, weights: Weights, count: int, job: Job) -> Labels:
    """Each point's cluster, below `count`. Some clusters may stay empty."""
    points = points / max(np.abs(points).max(), np.float32(1e-30))  # so that squares fit a float32
    random = np.random.default_rng(job.seed)
    # A weighted draw without repeats, and the weights that undo its preference.
    draws = random.exponential(size=len(points)) / weights
    chosen = np.argsort(draws)[: count * POINTS_PER_CLUSTER]
    sample, sample_weights = points[chosen], weights[chosen]
    if len(chosen) < len(points):
        sample_weights = sample_weights / -np.expm1(-sample_weights * draws[chosen[-1]])
    means = sample[:count]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(job.threads) as pool:
        for rounds_left in reversed(range(ROUNDS)):
            labels = np.unique(_nearest(sample, means, pool), return_inverse=True)[1]
            means = weighted_means(sample, sample_weights, labels, labels.max() + 1)
            if rounds_left >= _SETTLING_ROUNDS:
                _rebalance(means, sample, sample_weights, labels)
        return _nearest(points, means, pool)


def _rebalance(means: Floats, points: Floats, weights: Weights, labels: Labels) -> None:
    """Moves the means of the tightest clusters to split the loosest, which k-means never does."""
    strays = points - means[labels]
    losses = np.bincount(labels, weights * np.einsum("id,id->i", strays, strays))
    order, count = np.argsort(losses, kind="stable"), int(len(means) * _MOVED_SHARE)
    tight, loose = order[:count], order[::-1][:count]
    nudges = 0.1 * strays[np.unique(labels, return_index=True)[1][loose]]
    means[tight] = means[loose] + nudges
    means[loose] -= nudges


def in_groups(points: Floats, size: int) -> Labels:
    """An order of the points in which each run of `size` lies close together."""
    order = np.arange(len(points))
    if len(points) <= size:
        return order
    half = -(-len(points) // size) // 2 * size
    centred = points - points.mean(axis=0, dtype=np.float64)
    direction = centred[np.einsum("id,id->i", centred, centred).argmax()]
    for _ in range(ROUNDS):  # 2-means, with the sizes held
        order = np.argsort(np.einsum("id,d->i", centred, direction), kind="stable")
        direction = centred[order[half:]].mean(axis=0) - centred[order[:half]].mean(axis=0)
    return np.concatenate([part[in_groups(points[part], size)] for part in np.split(order, [half])])


def weighted_means(points: NDArray[Any], weights: Weights, labels: Labels, count: int) -> Floats:
    """(count, dim): the mean of the points with each label, or zeros."""
    shares = (weights / np.bincount(labels, weights)[labels]).astype(points.dtype)
    members = csr_array((shares, (labels, np.arange(len(labels)))), shape=(count, len(labels)))
    return np.asarray(members @ points, np.float32)


def _nearest(points: Floats, means: Floats, pool: ThreadPoolExecutor) -> Labels:
    halves = np.einsum("cd,cd->c", means, means) / 2

    def label(start: int) -> Labels:
        closeness = points[start : start + _CHUNK] @ means.T
        closeness -= halves
        return np.asarray(closeness.argmax(axis=1))

    return np.concatenate(list(pool.map(label, range(0, len(points), _CHUNK))))
