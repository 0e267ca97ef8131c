"""`ibpr-paper`, `bpr` and `coe`: one sampler and one loop, under three rules of closeness."""

from functools import partial

import numpy as np
from numpy import float32

from arcrec.arrays import Floats, Rows, unit
from arcrec.errors import InputError
from arcrec.model import Metric, Model
from arcrec_trainer.models.algorithm import Pairs, Settings
from arcrec_trainer.models.lanes import padded
from arcrec_trainer.models.papers import full_gradient
from arcrec_trainer.models.papers.ordinal_kernel import ANGLE, DISTANCE, PRODUCT, ascend
from arcrec_trainer.models.papers.sampler import RIVAL, Sampler
from arcrec_trainer.models.papers.vectors import (
    check_converged,
    check_not_collapsed,
    random_vectors,
)
from arcrec_trainer.models.workers import working
from arcrec_trainer.progress import FITTING, Progress

RULES: dict[Metric, int] = {"cosine": ANGLE, "dot": PRODUCT, "euclidean": DISTANCE}
# At the start: how far the users lie from the origin, and the items.
REACHES: dict[Metric, tuple[float, float]] = {
    "cosine": (1, 1),
    "dot": (0.3, 0.1),
    "euclidean": (0, 1),
}
USER_SPREAD = 0.1


def fit_ordinal(metric: Metric, pairs: Pairs, settings: Settings, progress: Progress) -> Model:
    sampler = _sampler_for(pairs, settings)
    if settings.gradient == "sampled":
        start = _level_start(metric, pairs, settings)
        _ascend(RULES[metric], sampler, start, settings, progress)
        users, items = (np.ascontiguousarray(side[:, : settings.dim]) for side in start)
    elif metric == "cosine" and (sampler.entries.others != RIVAL).any():
        users, items = full_gradient.fit(sampler, settings, progress)
    else:
        raise InputError("the full one is for ibpr-paper on rated pairs or triples", "gradient")
    check_converged(users, items)
    check_not_collapsed(users, items)
    if metric == "cosine":
        users, items = unit(users), unit(items)
    taught = sampler.user_quotas > 0  # The others are in no triple, and still have their start.
    typical = users[taught].mean(axis=0)
    users[~taught] = unit(typical) if metric == "cosine" else typical
    return Model(metric, items, np.zeros(len(items), float32), users)


def _sampler_for(pairs: Pairs, settings: Settings) -> Sampler:
    """By default a file's own triples, else rated pairs where there are any, else `unrated`."""
    items, item_count, name = pairs.items, pairs.item_count, settings.sampler
    if name is None and pairs.triples is not None:
        return Sampler.listed(_among(pairs.triples, pairs), pairs.user_count, item_count)
    if settings.value_kind == "rating" and name in (None, "rated-pairs"):
        sampler = Sampler.rated_pairs(items, pairs.weights, item_count)
        if sampler.entries.quotas.any():
            return sampler
    if name == "rated-pairs":
        raise InputError("rated-pairs needs a user who rated two items differently", "sampler")
    rivals = items.rows if name == "popular" else np.arange(item_count, dtype=np.int32)
    sampler = Sampler.unrated(items, pairs.weights, item_count, rivals)
    if not sampler.entries.quotas.any():
        raise InputError("no user prefers one item to another, so there is nothing to learn from")
    return sampler


def _among(triples: Rows, pairs: Pairs) -> Rows:
    """The triples whose preferred item is among the liked `pairs`: a trial has only some."""
    width = np.int64(pairs.item_count)
    liked = (pairs.items.owners() * width + pairs.items.rows)[pairs.weights > 0]
    among = triples[np.isin(triples[:, 0] * width + triples[:, 1], liked)]
    among[among[:, 2] < 0, 2] = RIVAL
    return among


def _level_start(metric: Metric, pairs: Pairs, settings: Settings) -> tuple[Floats, Floats]:
    """Padded vectors: users together, and all items equally close to them.

    From a Gaussian start, users and items that are in few triples keep their random ranks.
    """
    random, (user_reach, item_reach) = np.random.default_rng(settings.seed), REACHES[metric]
    dim = settings.dim
    users, items = padded(pairs.user_count, dim), padded(pairs.item_count, dim)
    users[:, :dim] = random_vectors(len(users), dim, USER_SPREAD, random)
    users[:, 0] += user_reach
    items[:, 1:dim] = item_reach * unit(random_vectors(len(items), dim - 1, 1, random))
    return users, items


def _ascend(
    rule: int,
    sampler: Sampler,
    vectors: tuple[Floats, Floats],
    settings: Settings,
    progress: Progress,
) -> None:
    """The learning rate falls to 0 in a straight line. Threads share the vectors without locks."""

    def run(rate: float, task: tuple[Rows, int]) -> None:
        ascend(rule, sampler.draw(*task), *vectors, float32(rate), float32(settings.regularization))

    random = np.random.default_rng([settings.seed, 1])
    with working(settings.threads) as workers:
        for epoch, tasks in enumerate(sampler.plan(settings.epochs, random)):
            workers.map(partial(run, settings.learning_rate * (1 - epoch / settings.epochs)), tasks)
            progress(FITTING, (epoch + 1) / settings.epochs)
