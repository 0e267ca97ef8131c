"""Ratings, as the models that fit them read them from weighted pairs."""

import numpy as np

from arcrec.arrays import Floats
from arcrec.errors import InputError
from arcrec_trainer.models.algorithm import Pairs, Settings

AS_RATED = {"value_weights": "linear", "half_life": 0.0}
"""The weighting under which a pair's weight is its rating, but for the scale."""


def standard_ratings(pairs: Pairs, settings: Settings, algorithm: str) -> Floats:
    """With mean 0 and variance 1, so that one set of constants suits every scale.

    A dislike counts as one step below the lowest rating.
    """
    if settings.value_kind != "rating":
        raise InputError(
            f"{algorithm} learns from ratings, and the data has none: name them with "
            "--value-column and --value-kind rating, or choose another algorithm"
        )
    ratings = pairs.weights.clip(0).astype(np.float64)
    if np.ptp(ratings) == 0:
        raise InputError(f"{algorithm} learns from ratings that differ, and all are equal")
    return np.asarray((ratings - ratings.mean()) / ratings.std(), np.float32)
