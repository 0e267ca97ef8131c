"""Where each item pulls a user: ridge maps from the mean of users' items to their vectors."""

import numpy as np

from arcrec.arrays import Floats
from arcrec.model import Anchors, Model
from arcrec.weighting import Weighting
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.sampling import context_sample

_BROAD, _SHARP = 0.1, 0.01  # ridge penalties, as shares of the mean variance


def fit_anchors(model: Model, log: Log, weighting: Weighting) -> Anchors:
    """`log` is in the model's rows, and may go on to users that the model does not have."""
    items, users = model.item_vectors, model.user_vectors
    prior = (users if len(users) else items).mean(axis=0, dtype=np.float64)
    log = context_sample(log)
    events = SortedLog.of(log.take(log.user_rows < len(users)))
    weights = events.weigh(weighting).pairs.matrix().maximum(0)
    totals: Floats = weights.sum(axis=1)
    rows = np.flatnonzero(totals > 0)
    centre, maps = prior, [np.eye(model.dim)] * 2
    if len(rows) > 1:
        means = (weights[rows] @ items).astype(np.float64) / totals[rows, None]
        centre = means.mean(axis=0)
        means -= centre
        targets = users[rows] - users[rows].mean(axis=0)
        sharp = _ridge(means, targets, _SHARP)
        # Mapped twice, only the directions in which a user's items agree are left.
        agreed = means.T @ targets
        maps = [agreed @ _ridge(means @ agreed, targets, _BROAD) if agreed.any() else sharp, sharp]
    return Anchors(*(np.array(part, np.float32) for part in (prior, centre, maps)))


def _ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """The map from `inputs` to `targets`. With few rows it leans to a multiple of the identity."""
    rows, dim = inputs.shape
    gram, moments, identity = inputs.T @ inputs, inputs.T @ targets, np.eye(dim)
    variance = np.trace(gram) / dim or 1.0
    gain = max(np.trace(moments) / dim / variance, 0.0) or 1.0
    doubt = variance * dim / rows
    return np.linalg.solve(
        gram + (penalty * variance + doubt) * identity, moments + doubt * gain * identity
    )
