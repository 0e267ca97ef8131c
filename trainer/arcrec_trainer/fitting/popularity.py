"""Popularity: as a term of the score, and as the list for a user of whom nothing is known."""

from dataclasses import replace

import numpy as np

from arcrec.arrays import Floats
from arcrec.model import Model
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.climbing import climb
from arcrec_trainer.fitting.holdout import FEWEST_USERS, HELD_SHARE_BY_TIME, as_of
from arcrec_trainer.fitting.meaning import Choices, Meaning
from arcrec_trainer.fitting.pairs import SortedLog, select
from arcrec_trainer.fitting.shortlists import K
from arcrec_trainer.models.algorithm import Pairs
from arcrec_trainer.validation import splits
from arcrec_trainer.validation.metrics import ByUser, Targets, discounted_gain


def popularity_term(pairs: Pairs) -> Floats:
    """By item, ln(1 + its weight), in units of an average pair's."""
    totals = pairs.item_weights
    return np.asarray(np.log1p(totals * (len(pairs) / (totals.sum() or 1.0))), np.float32)


def with_popularity(model: Model, pairs: Pairs, weight: float) -> Model:
    biases = model.item_biases + np.float32(weight) * popularity_term(pairs)
    return replace(model, item_biases=biases)


def fallback_scores(log: SortedLog, meaning: Meaning, choices: Choices) -> Floats:
    """By item, its recent users, and the top is 1. A user counts once, however much was bought."""
    curve = choices["value_weights"] if meaning.rated else "none"
    recent = {**choices, "value_weights": curve, "half_life": choices.get("fallback_half_life", 0)}
    totals = log.weigh(meaning.weighting(recent)).pairs.item_weights
    return np.asarray(totals / (totals.max(initial=0) or 1), np.float32)


def choose_fallback(log: Log, meaning: Meaning, choices: Choices) -> Choices:
    """`choices` with the half-life whose one list best foretells the end of a dated log."""
    split = splits.by_time(log, HELD_SHARE_BY_TIME)
    train, meaning = SortedLog.of(split.train), as_of(meaning, split.train)
    held = SortedLog.of(split.test).weigh(meaning.gains()).pairs
    items = select(held.items, held.weights > 0)
    users = np.flatnonzero(np.diff(items.offsets))
    if len(users) < FEWEST_USERS:
        return choices
    targets = Targets(items.take(users), held.weights[held.weights > 0])
    ideal_gains = targets.ideal_gain(K)

    def judge(trial: Choices) -> ByUser:
        top = np.argsort(-fallback_scores(train, meaning, trial), kind="stable")[:K]
        lists = np.tile(top.astype(np.int32), (len(users), 1))
        return discounted_gain(targets.gains_of(lists)) / ideal_gains

    return climb(choices, {"fallback_half_life": meaning.ladders["fallback_half_life"]}, judge)
