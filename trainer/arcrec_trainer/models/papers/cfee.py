"""Collaborative filtering via Euclidean embedding (Khoshneshin and Street, RecSys 2010).

rating = mean + user bias + item bias - |x - y|², with the penalty on the biases and on x - y.
"""

import numpy as np
from numpy import float32, uint64

from arcrec.arrays import Floats
from arcrec.compiled import kernel
from arcrec.model import Model
from arcrec_trainer.models.algorithm import Pairs, Settings
from arcrec_trainer.models.papers.ordinal_kernel import REORDER
from arcrec_trainer.models.papers.ratings import standard_ratings
from arcrec_trainer.models.papers.sampler import BATCH, Batch
from arcrec_trainer.models.papers.vectors import check_converged, random_vectors
from arcrec_trainer.models.workers import working
from arcrec_trainer.progress import FITTING, Progress

FIRST_LENGTH = 0.3  # Where a user and an item coincide, neither ever moves.
MOST_PULL = float32(0.25)  # of the distance in one step, so that a stray rating flings nothing away

Side = tuple[Floats, Floats]
"""Vectors and biases."""


def fit_cfee(pairs: Pairs, settings: Settings, progress: Progress) -> Model:
    random = np.random.default_rng(settings.seed)
    order = random.permutation(len(pairs))
    ratings = standard_ratings(pairs, settings, "cfee")[order]
    rows = np.stack([pairs.items.owners(), pairs.items.rows], axis=1)[order].view(np.uint32)
    users, items = (
        (random_vectors(count, settings.dim, FIRST_LENGTH, random), np.zeros(count, float32))
        for count in (pairs.user_count, pairs.item_count)
    )

    def run(task: tuple[int, float]) -> None:
        batch, steps = slice(task[0], task[0] + BATCH), (task[1], settings.regularization)
        descend(rows[batch], ratings[batch], users, items, *map(float32, steps))

    with working(settings.threads) as workers:
        for epoch in range(settings.epochs):
            rate = settings.learning_rate * (1 - epoch / settings.epochs)
            starts = random.permutation(np.arange(0, len(rows), BATCH))
            workers.map(run, [(start, rate) for start in starts])
            check_converged(*users, *items)
            progress(FITTING, (epoch + 1) / settings.epochs)
    return Model("euclidean", *items, users[0])


@kernel(fastmath=REORDER, _nrt=False)
def descend(
    rows: Batch, ratings: Floats, users: Side, items: Side, rate: float32, regularization: float32
) -> None:
    """For each (user, item) of `rows`, a step down the exact gradient of half its loss.

    The update that is usually quoted has the error where this has twice the error.
    """
    (user_vectors, user_biases), (item_vectors, item_biases) = users, items
    dim = uint64(user_vectors.shape[1])
    for pair in range(len(ratings)):
        user, item, square = rows[pair, 0], rows[pair, 1], float32(0)
        for axis in range(dim):
            square += (user_vectors[user, axis] - item_vectors[item, axis]) ** 2
        error = ratings[pair] - (user_biases[user] + item_biases[item] - square)
        user_biases[user] += rate * (error - regularization * user_biases[user])
        item_biases[item] += rate * (error - regularization * item_biases[item])
        pull = min(max(rate * (error + error + regularization), -MOST_PULL), MOST_PULL)
        for axis in range(dim):
            move = pull * (user_vectors[user, axis] - item_vectors[item, axis])
            user_vectors[user, axis] -= move
            item_vectors[item, axis] += move
