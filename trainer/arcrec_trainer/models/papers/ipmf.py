"""Indexable probabilistic matrix factorisation (Fraccaro, Paquet and Winther, AAAI 2016).

Bayesian PMF whose item vectors lie on the unit sphere, fitted by Gibbs sampling.
"""

import numpy as np

from arcrec.arrays import Floats, unit
from arcrec.errors import InputError
from arcrec.model import Model
from arcrec_trainer.models.algorithm import Pairs, Settings
from arcrec_trainer.models.papers.ipmf_kernel import Doubles, Ratings, draw_users, move_items
from arcrec_trainer.models.papers.ratings import standard_ratings
from arcrec_trainer.models.papers.vectors import check_converged, random_vectors
from arcrec_trainer.models.workers import working
from arcrec_trainer.progress import FITTING, Progress

CLIMBS = 4  # sweeps towards the mode, before the first that samples
LEAST_NOISE = 1e-3
MEAN_WEIGHT = 2.0  # The Normal-Wishart hyperprior is Bayesian PMF's usual one.


def fit_ipmf(pairs: Pairs, settings: Settings, progress: Progress) -> Model:
    """The last sample of the items, and the users at their mean given that sample.

    `regularization` is the share of the ratings' variance that is taken to be noise. Samples are
    not averaged, since their mean would leave the sphere.
    """
    if settings.regularization < LEAST_NOISE:
        raise InputError(f"must be at least {LEAST_NOISE} for ipmf", "regularization")
    random, precision = np.random.default_rng(settings.seed), 1 / settings.regularization
    by_user, by_item = _both_ways(pairs, settings)
    items = unit(random_vectors(pairs.item_count, settings.dim, 1, random))
    prior = np.eye(settings.dim + 1, settings.dim)
    still = np.zeros((pairs.user_count, settings.dim))
    with working(1):
        for _ in range(CLIMBS):
            users = draw_users(by_user, items, precision, prior, still)
            move_items(by_item, users, precision, items, still[:0], still[:0])
        for epoch in range(settings.epochs):
            prior = _draw_prior(users, random)
            users = draw_users(by_user, items, precision, prior, random.normal(size=users.shape))
            chance = random.normal(size=items.shape), random.random((len(items), 2))
            move_items(by_item, users, precision, items, *chance)
            check_converged(users, items)
            progress(FITTING, (epoch + 1) / settings.epochs)
        users = draw_users(by_user, items, precision, prior, still)
    return Model("dot", items, np.zeros(len(items), np.float32), users)


def _both_ways(pairs: Pairs, settings: Settings) -> list[Ratings]:
    matrix = pairs.matrix(standard_ratings(pairs, settings, "ipmf"))
    return [
        (side.indptr.astype(np.int64), side.indices.astype(np.int32), side.data)
        for side in (matrix, matrix.tocsc())
    ]


def _draw_prior(users: Floats, random: np.random.Generator) -> Doubles:
    """The users' precision and mean from their posterior, in the form that `draw_users` takes."""
    from scipy.stats import wishart  # Slow to import, and no other model needs it.

    count, dim = users.shape
    mean, weight = users.mean(axis=0, dtype=np.float64), MEAN_WEIGHT + count
    scatter = np.eye(dim) + (users - mean).T @ (users - mean)
    scatter += MEAN_WEIGHT * count / weight * np.outer(mean, mean)
    precision = wishart.rvs(dim + count, np.linalg.inv(scatter), random_state=random)
    spread = np.linalg.solve(np.linalg.cholesky(weight * precision).T, random.normal(size=dim))
    return np.vstack([precision, precision @ (count / weight * mean + spread)])
