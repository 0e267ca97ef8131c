"""One split's questions: who is asked, what they may be shown, and what counts as a hit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from arcrec.arrays import Mask, RowLists, Rows
from arcrec.errors import InputError
from arcrec.model import Model
from arcrec_trainer.evaluation.hashing import RatedLists
from arcrec_trainer.evaluation.options import EvaluationOptions
from arcrec_trainer.evaluation.results import Measures
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.pairs import SortedLog, Weighed
from arcrec_trainer.models.papers.ratings import AS_RATED
from arcrec_trainer.validation import metrics
from arcrec_trainer.validation.splits import Split

FAINTEST = 0.1  # of the strongest held-out pair; beside purchases, a mere view is no hit


@dataclass(frozen=True)
class Judge:
    """Lists are in the rows of `narrowed`: places in `users` and in `catalogue`."""

    users: Rows
    catalogue: Rows  # the items that have enough support
    excluded: RowLists
    targets: metrics.Targets  # in the log's item rows: one outside the catalogue is a sure miss
    rated: RatedLists

    @classmethod
    def of(cls, split: Split, meaning: Meaning, options: EvaluationOptions, seed: int) -> Self:
        weighting = meaning.weighting(AS_RATED) if meaning.rated else meaning.gains()
        known, held = (SortedLog.of(log).weigh(weighting) for log in (split.train, split.test))
        support = np.bincount(known.pairs.items.rows, minlength=known.pairs.item_count)
        catalogue = np.flatnonzero(support >= options.min_support).astype(np.int32)
        if not len(catalogue):
            raise InputError("no item has that many users", "min_support")
        weights = held.pairs.weights
        hits = weights > (1 - 1e-6 if meaning.rated else FAINTEST * weights.max(initial=0))
        excluded = _marked(known, known.seen | known.disliked)
        wanted = _marked(held, hits) > excluded
        askable = (np.diff(wanted.indptr) > 0) & (np.diff(known.pairs.items.offsets) > 0)
        if not askable.any():
            raise InputError("no user has both training data and a new held-out item to find")
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(askable))
        users = drawn[: options.users].astype(np.int32)
        # On the linear curve the lowest rating weighs 1/5 and the top 1, on any scale.
        stars = _marked(held, np.full(len(weights), meaning.rated), 5 * weights.clip(0) + 1)
        entries = stars[users][:, catalogue].tocoo()
        rated = RatedLists.of((entries.row, entries.col), entries.data - 1, options.k, seed)
        targets = metrics.Targets.binary(_lists(wanted[users]))
        return cls(users, catalogue, _lists(excluded[users][:, catalogue]), targets, rated)

    def narrowed(self, model: Model) -> Model:
        items = model.item_vectors[self.catalogue], model.item_biases[self.catalogue]
        return Model(model.metric, *items, model.user_vectors[self.users])

    def accuracy(self, lists: Rows) -> Measures:
        """Of (users, k) lists, padded with -1."""
        k, rows = lists.shape[1], np.where(lists < 0, -1, self.catalogue[lists])
        hits = np.count_nonzero(self.targets.gains_of(rows), axis=1)
        return {
            f"nrecall@{k}": metrics.normalized_recall(rows, self.targets),
            # The paper gives no formula. This is the other way to read its words.
            f"nrecall_by_user@{k}": float(np.mean(hits / np.minimum(k, self.targets.counts))),
            f"recall@{k}": metrics.recall(rows, self.targets),
            f"ndcg@{k}": metrics.ndcg(rows, self.targets),
            f"coverage@{k}": len(np.unique(lists[lists >= 0])) / len(self.catalogue),
        }


def _marked(
    weighed: Weighed, marks: Mask, values: np.ndarray | float = 1.0
) -> "csr_array[np.float32]":
    """(users, items), with `values` at the marked pairs."""
    matrix = weighed.pairs.matrix((marks * values).astype(np.float32)).copy()
    matrix.eliminate_zeros()
    return matrix


def _lists(matrix: "csr_array[Any]") -> RowLists:
    matrix.sort_indices()
    return RowLists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))
