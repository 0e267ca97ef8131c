"""Scores a model once, for every weight of popularity and every repeat bonus.

Under score + weight * popularity, an item can reach a user's top k only if fewer than k more
popular items score above it. One scan in order of popularity finds those, some k ln(items) of them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Mask, Offsets, Rows
from arcrec.compiled import kernel
from arcrec.model import Model
from arcrec_trainer.fitting.holdout import Questions
from arcrec_trainer.fitting.pairs import Weighed
from arcrec_trainer.models.workers import Workers
from arcrec_trainer.validation.metrics import ByUser, discounted_gain

K = 20
_USERS_AT_ONCE = 64

Entries = tuple[Offsets, Rows, Rows, Floats]
"""Lengths by user; then by entry the `rows`, `pairs` and `scores` of `Shortlists`."""


@dataclass(frozen=True)
class Shortlists:
    """For each user, the unseen items that can reach the top, and all the seen ones."""

    offsets: Offsets
    rows: Rows
    pairs: Rows  # for a seen item its position in the `Weighed`, else -1
    scores: Floats
    popularity: Floats
    gains: Floats
    ideal_gains: ByUser

    @classmethod
    def of(
        cls, model: Model, popularity: Floats, known: Weighed, asked: Questions, workers: Workers
    ) -> Self:
        order = np.argsort(-popularity, kind="stable").astype(np.int32)
        places = np.argsort(order).astype(np.int32)
        items, biases = model.item_vectors[order], model.item_biases[order]
        if model.metric == "euclidean":  # -|u - i|² but for |u|², which moves no rank
            items, biases = 2 * items, biases - np.einsum("id,id->i", items, items)
        history = known.pairs.items.offsets, known.pairs.items.rows, known.seen, known.disliked

        def scan(start: int) -> Entries:
            users = asked.users[start : start + _USERS_AT_ONCE]
            return _scan(model.user_vectors[users] @ items.T, biases, users, history, order, places)

        parts = workers.map(scan, range(0, len(asked), _USERS_AT_ONCE))
        lengths, rows, pairs, scores = map(np.concatenate, zip(*parts, strict=True))
        gains = asked.targets.gains_at(np.repeat(np.arange(len(asked)), lengths), rows)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return cls(
            offsets, rows, pairs, scores, popularity[rows], gains, asked.targets.ideal_gain(K)
        )

    def best(self, popularity_weight: float, bonuses: Floats | None) -> Floats:
        """(users, K): gains down each list. Seen items take `bonuses` by pair, or are left out."""
        own = np.float32(-np.inf) if bonuses is None else bonuses[self.pairs]
        scores = self.scores + np.float32(popularity_weight) * self.popularity
        return _best_gains(self.offsets, np.where(self.pairs < 0, scores, scores + own), self.gains)

    def ndcg(self, popularity_weight: float, bonuses: Floats | None = None) -> ByUser:
        return discounted_gain(self.best(popularity_weight, bonuses)) / self.ideal_gains


@kernel()
def _scan(
    scores: Floats,
    biases: Floats,
    users: Rows,
    history: tuple[Offsets, Rows, Mask, Mask],
    order: Rows,
    places: Rows,
) -> Entries:
    """`scores` (users, items) and `biases` run in `order`; `places` is its inverse."""
    offsets, known_rows, seen, disliked = history
    lengths = np.zeros(len(users), np.int64)
    # Only the pages that get written take memory.
    rows, pairs = np.empty(scores.size, np.int32), np.empty(scores.size, np.int32)
    kept = np.empty(scores.size, np.float32)
    top, unused = np.empty(K, np.float32), np.empty(K, np.float32)
    count = 0
    for line in range(len(users)):
        lengths[line] = -count
        for pair in range(offsets[users[line]], offsets[users[line] + 1]):
            place = places[known_rows[pair]]
            if seen[pair]:
                rows[count], pairs[count] = known_rows[pair], pair
                kept[count] = scores[line, place] + biases[place]
                count += 1
            if seen[pair] or disliked[pair]:
                scores[line, place] = -np.inf
        for rank in range(K):
            top[rank] = -np.inf
        floor = top[K - 1]
        for place in range(len(order)):
            score = scores[line, place] + biases[place]
            if score > floor:
                floor = _insert(top, unused, score, score)
                rows[count], pairs[count], kept[count] = order[place], -1, score
                count += 1
        lengths[line] += count
    return lengths, rows[:count].copy(), pairs[:count].copy(), kept[:count].copy()


@kernel()
def _best_gains(offsets: Offsets, scores: Floats, gains: Floats) -> NDArray[np.float32]:
    best = np.zeros((len(offsets) - 1, K), np.float32)
    top = np.empty(K, np.float32)
    for line in range(len(best)):
        for rank in range(K):
            top[rank] = -np.inf
        down_the_list = best[line]
        for entry in range(offsets[line], offsets[line + 1]):
            if scores[entry] > top[K - 1]:
                _insert(top, down_the_list, scores[entry], gains[entry])
    return best


@kernel(_nrt=False)
def _insert(top: Floats, beside: Floats, score: np.float32, label: np.float32) -> np.float32:
    """Puts `score` into the descending `top`, and `label` beside it. Returns the lowest left."""
    rank = K - 1
    while rank > 0 and top[rank - 1] < score:
        top[rank], beside[rank] = top[rank - 1], beside[rank - 1]
        rank -= 1
    top[rank], beside[rank] = score, label
    return np.float32(top[K - 1])
