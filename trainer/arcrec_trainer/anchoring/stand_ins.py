"""What imported vectors may lack: a log, or vectors for some of its users."""

from dataclasses import replace

import numpy as np

from arcrec.arrays import RowLists, unit
from arcrec.context import Space
from arcrec.model import Anchors, ContextConstants, Model
from arcrec.weighting import Weighting
from arcrec_trainer.anchoring.queries import visitors
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.validation.exact import exact_searcher

_STAND_IN_USERS = 1_000
_STAND_IN_ITEMS = 20


def implied_log(model: Model) -> Log:
    """For vectors that come without a log: some users' best items, as if they had chosen them."""
    users = np.arange(len(model.user_vectors), dtype=np.int32)
    users = users[:: -(-len(users) // _STAND_IN_USERS) or 1]
    k = min(_STAND_IN_ITEMS, -(-len(model.item_vectors) // 4))
    rows, _ = exact_searcher(model).search_many(
        model.user_vectors[users], k, RowLists.empty(len(users))
    )
    unnamed = [""] * len(model.user_vectors), [""] * len(model.item_vectors)
    return Log(*unnamed, np.repeat(users, k), rows.ravel())


def folded_in(
    model: Model, log: Log, weighting: Weighting, anchors: Anchors, constants: ContextConstants
) -> Model:
    """`model` with a vector for each user that only `log` has, made as a visitor's is."""
    known = len(model.user_vectors)
    pairs = SortedLog.of(log.take(log.user_rows >= known)).weigh(weighting).pairs
    lists = RowLists(pairs.items.offsets[known:], pairs.items.rows)  # The known have no pairs.
    space = Space.of(anchors, model.item_vectors)
    added = visitors(space, constants.prior_weight, lists, pairs.weights)
    added = unit(added) if model.metric == "cosine" else added
    return replace(model, user_vectors=np.concatenate([model.user_vectors, added]))
