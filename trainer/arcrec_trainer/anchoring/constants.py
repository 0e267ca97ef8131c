"""Chooses context's constants, each by what scores best in a rehearsal."""

from collections.abc import Sequence

import numpy as np

from arcrec.model import ContextConstants, Model
from arcrec.weighting import Weighting
from arcrec_trainer.anchoring.rehearsal import MOST_CASES, Rehearsal, Trial
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.choosing import Validation
from arcrec_trainer.fitting.holdout import FEWEST_USERS

# Too little data to choose by, or no difference between the choices, leaves these.
DEFAULTS = ContextConstants(prior_weight=2.0, history_weight=1.0, half_life=30.0)
_PRIOR_WEIGHTS = (0.5, 1.0, 3.0, 4.5, 7.0, 12.0)
_HISTORY_WEIGHTS = (0.25, 0.5, 1.0, 2.0, 4.0)
_AS_GOOD = 0.01  # Of weights that score within this share of the best, the most responsive wins.
_HALF_LIVES = (2.0, 8.0, 120.0)  # Never infinite: recent events always count more.


def fit_constants(
    validation: Validation | None, model: Model, log: Log, weighting: Weighting
) -> ContextConstants:
    """Without `validation`, `model` is tried on halves of the `log` that it has learnt."""
    random = np.random.default_rng(0)
    if validation is None:
        log = log.take(log.user_rows < min(len(model.user_vectors), 20 * MOST_CASES))
        first = random.random(len(log)) < 0.6
        validation = Validation(model, log.take(first), log.take(~first), weighting)
    rehearsal = Rehearsal(validation, random)
    if len(rehearsal.users) < FEWEST_USERS:
        return DEFAULTS
    constants = _chosen(DEFAULTS, "prior_weight", _PRIOR_WEIGHTS, rehearsal.new_visitors())
    if validation.train.times is not None:
        constants = _chosen(constants, "half_life", _HALF_LIVES, rehearsal.old_visitors())
    if (trial := rehearsal.returning(constants)) is None:
        return constants
    choices = [constants.model_copy(update={"history_weight": w}) for w in _HISTORY_WEIGHTS]
    scores = np.array([trial(choice) for choice in choices])
    return choices[np.argmax(scores >= scores.max() - _AS_GOOD * abs(scores.max()))]


def _chosen(
    start: ContextConstants, name: str, values: Sequence[float], trial: Trial
) -> ContextConstants:
    return max([start, *(start.model_copy(update={name: value}) for value in values)], key=trial)
