"""Algorithm 1 of Le and Lauw: ascent on the whole gradient, users first and then items."""

import numpy as np
from numpy import float32

from arcrec.arrays import Floats
from arcrec.compiled import kernel
from arcrec_trainer.models.algorithm import Settings
from arcrec_trainer.models.papers.ordinal_kernel import ANGLE, REORDER, closeness
from arcrec_trainer.models.papers.sampler import Entries, Sampler
from arcrec_trainer.models.papers.vectors import check_converged
from arcrec_trainer.progress import FITTING, Progress

DECAY = 0.99  # of the learning rate, each iteration, as in the authors' code


def fit(sampler: Sampler, settings: Settings, progress: Progress) -> tuple[Floats, Floats]:
    """Users and items. The standard normal start and the prior's term follow the authors' code."""
    random = np.random.default_rng(settings.seed)
    users, items = (
        random.standard_normal((count, settings.dim), float32)
        for count in (len(sampler.user_quotas), sampler.item_count)
    )
    for epoch in range(settings.epochs):
        rate = float32(settings.learning_rate * DECAY**epoch)
        for side, vectors in enumerate((users, items)):
            gradient = likelihood_gradients(sampler.entries, users, items)[side]
            vectors += rate * (gradient - float32(settings.regularization) * vectors)
            check_converged(vectors)
        progress(FITTING, (epoch + 1) / settings.epochs)
    return users, items


@kernel(fastmath=REORDER)
def likelihood_gradients(entries: Entries, users: Floats, items: Floats) -> tuple[Floats, Floats]:
    """Of the sum of ln sigmoid(angle to other - angle to preferred) over all rated or listed pairs.

    With e = exp(angle), a triple pulls by e_preferred / (e_preferred + e_other). Pulls add up by
    entry, so a rated pair costs one division and no work on vectors.
    """
    offsets, rows, lower, others, _ = entries
    gradients = np.zeros(users.shape, float32), np.zeros(items.shape, float32)
    for user in range(len(users)):
        first, count = offsets[user], offsets[user + 1] - offsets[user]
        remoteness, pulls = np.empty(count, float32), np.zeros(count, float32)
        for place in range(count):
            own = _remoteness(users, items, user, rows[first + place])
            remoteness[place], pull = own, float32(0)
            for below in range(lower[first + place]):
                share = own / (own + remoteness[below])
                pull += share
                pulls[below] -= share
            other = others[first + place]
            if other >= 0:
                pull = own / (own + _remoteness(users, items, user, other))
                _add(gradients, users, items, user, other, -pull)
            pulls[place] += pull
        for place in range(count):
            _add(gradients, users, items, user, rows[first + place], pulls[place])
    return gradients


@kernel(fastmath=REORDER, _nrt=False)
def _remoteness(users: Floats, items: Floats, user: int, item: int) -> float32:
    return float32(np.exp(-_terms(users, items, user, item)[0]))


@kernel(fastmath=REORDER, forceinline=True, _nrt=False)
def _terms(
    users: Floats, items: Floats, user: int, item: int
) -> tuple[float32, float32, float32, float32]:
    xx = yy = xy = float32(0)
    for axis in range(users.shape[1]):
        x, y = users[user, axis], items[item, axis]
        xx, yy, xy = xx + x * x, yy + y * y, xy + x * y
    return closeness(ANGLE, xx, yy, xy)


@kernel(fastmath=REORDER, _nrt=False)
def _add(
    gradients: tuple[Floats, Floats],
    users: Floats,
    items: Floats,
    user: int,
    item: int,
    pull: float32,
) -> None:
    _, across, on_user, on_item = _terms(users, items, user, item)
    for axis in range(users.shape[1]):
        x, y = users[user, axis], items[item, axis]
        gradients[0][user, axis] += pull * (across * y + on_user * x)
        gradients[1][item, axis] += pull * (across * x + on_item * y)
