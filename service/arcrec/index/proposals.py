"""Turns the candidates of any `Index` into an answer."""

import numpy as np

from arcrec.arrays import Floats, Mask, NamedArrays, Rows
from arcrec.index.kinds import PROPOSERS
from arcrec.index.options import IndexInfo
from arcrec.index.protocol import Settings
from arcrec.index.reduction import Reduction
from arcrec.index.scanning.choosing import compiled_choice
from arcrec.index.scanning.scan import SHORT_LIST
from arcrec.index.scanning.scoring import Items
from arcrec.model import Model

# An index does not know what is eligible, and tuning tries lists of up to 100. Deeper searches
# would lose recall unnoticed; they scan exactly.
LONGEST_LIST = 100
MOST_INELIGIBLE = 1000

Request = tuple[Floats, Rows, Mask, bool, float]  # query, excluded, allowed, biased, effort


class Proposals:
    def __init__(
        self, model: Model, info: IndexInfo, settings: Settings, arrays: NamedArrays
    ) -> None:
        self._items = Items.of(model.metric, model.item_vectors, model.item_biases)
        self._reduction = Reduction.open(model, arrays, info.reduce)
        self._count = len(model.item_vectors)
        self.index = PROPOSERS[info.kind](arrays, settings, self._count, self._reduction.dim)

    def raw(self, query: Floats, count: int, effort: float | None) -> Rows:
        """Distinct candidates. Without an effort, the index makes its greatest."""
        effort = self.index.efforts()[-1] if effort is None else effort
        return np.unique(self.index.propose(self._reduction.point(query), count, effort))

    def fill(self, scratch: int, request: Request, rows: Rows, scores: Floats) -> bool:
        """Fills `rows` and `scores` from the index, or returns False if it cannot."""
        query, excluded, allowed, biased, effort = request
        if len(rows) > LONGEST_LIST or len(excluded) > MOST_INELIGIBLE:
            return False
        point = self._reduction.point(query, biased)
        proposed = self.index.propose(point, max(len(rows), SHORT_LIST) + len(excluded), effort)
        if allowed.strides != (0,):  # else it is one `True`, repeated
            proposed = proposed[allowed.take(proposed, mode="clip")]
        eligible = np.ascontiguousarray(proposed, np.int32)
        found = compiled_choice()(
            self._items, scratch, query, eligible, excluded, biased, rows, scores
        )
        return found == len(rows)
