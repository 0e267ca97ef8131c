"""How well a model's order survives hashing: section 5 of Le and Lauw."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from arcrec.arrays import Floats, Rows, unit
from arcrec.index.papers.experiments import hash_codes, points_of
from arcrec.index.papers.hashes import MATCHING_WIDTH, Hashes
from arcrec.model import Model
from arcrec_trainer.evaluation.results import Measures

CODE_LENGTHS = (8, 12, 16)
DRAWS = 10
MOST_PAIRS = 2_000_000  # of a user and an item, for MeanNorm and VarNorm


def l2_disagreement(distances: NDArray[Any], width: float) -> NDArray[np.float64]:
    """The chance that an L2 hash differs. Eq. 18, which lacks the 2 of the second term."""
    ratios = width / np.maximum(distances, 1e-12 * width)
    return np.asarray(
        2 * ndtr(-ratios) - 2 * np.expm1(-(ratios**2) / 2) / (ratios * np.sqrt(2 * np.pi))
    )


def norms(model: Model, best: Rows, reduce: bool, seed: int) -> Measures:
    """MeanNorm and VarNorm over the whole catalogue. `best` (users, k) is padded with -1."""
    items = len(model.item_vectors)
    best = best[: max(MOST_PAIRS // items, 50)]
    users = np.flatnonzero((best >= 0).all(axis=1))
    k = best.shape[1]
    if k >= items or not len(users):
        return {}
    chances = _disagreements(model, model.user_vectors[users], reduce, seed)

    def among_best_and_rest(values: NDArray[Any]) -> tuple[float, float]:
        top = np.take_along_axis(values, best[users], axis=1).sum(dtype=float) / len(users)
        return top / k, (values.sum(dtype=float) / len(users) - top) / (items - k)

    top, rest = among_best_and_rest(chances)
    return {"mean_norm": rest - top, "var_norm": sum(among_best_and_rest(chances * (1 - chances)))}


def _disagreements(model: Model, users: Floats, reduce: bool, seed: int) -> NDArray[Any]:
    """(users, items): the chance that one hash function of the model's family tells them apart."""
    items, reduction = points_of(model, reduce)
    points = np.array([reduction.point(user) for user in users])
    if model.metric == "euclidean" and not reduce:
        planes = Hashes.draw(items, 4096, MATCHING_WIDTH, seed).planes  # normal, over r
        return l2_disagreement(cdist(points, items), 1 / planes.std(dtype=float))
    return np.asarray(np.arccos((unit(points) @ unit(items).T).clip(-1, 1)) / np.pi)


@dataclass(frozen=True)
class RatedLists:
    """The held-out ratings of users who have more than k, not all equal. Entries are shuffled."""

    user_rows: Rows
    item_rows: Rows
    gains: NDArray[np.float64]
    k: int

    @classmethod
    def of(cls, rows: tuple[Rows, Rows], stars: Floats, k: int, seed: int) -> Self:
        """`rows` are the users and items of `stars`, which are ratings out of 5."""
        users, items = rows
        counts = np.bincount(users, minlength=1)
        lowest, highest = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
        np.minimum.at(lowest, users, stars)
        np.maximum.at(highest, users, stars)
        kept = np.flatnonzero(((counts > k) & (lowest < highest))[users])
        kept = np.random.default_rng(seed).permutation(kept)
        return cls(users[kept], items[kept], np.exp2(stars[kept], dtype=np.float64) - 1, k)

    def by_score(self, model: Model) -> Measures:
        """Fig. 10: nDCG@k of the model's order among each user's held-out ratings."""
        if not len(self.gains):
            return {}
        users, items = model.user_vectors[self.user_rows], model.item_vectors[self.item_rows]
        scores = np.einsum("nd,nd->n", users, items) + model.item_biases[self.item_rows]
        if model.metric == "euclidean":
            scores = model.item_biases[self.item_rows] - np.square(users - items).sum(axis=1)
        return {"rated_ndcg": self._ndcg([-scores])}

    def by_hamming_distance(self, model: Model, reduce: bool, seed: int) -> Measures:
        """Table 2: the same under hash codes of each length. Ties fall at random."""
        if not len(self.gains):
            return {}
        users, items = hash_codes(model, DRAWS * max(CODE_LENGTHS), seed, reduce)
        distances = []
        for own in np.split(np.arange(users.shape[1]), DRAWS):
            differ = (
                users[:, own].astype("i2")[self.user_rows]
                != items[:, own].astype("i2")[self.item_rows]
            )
            distances.append([differ[:, :n].sum(axis=1, dtype="u1") for n in CODE_LENGTHS])
        by_length = zip(CODE_LENGTHS, zip(*distances, strict=True), strict=True)
        return {f"hamming_ndcg@{length}": self._ndcg(list(draws)) for length, draws in by_length}

    def _ndcg(self, orderings: list[NDArray[Any]]) -> float:
        """The mean over `orderings`, each of which gives the entries costs: lowest first."""
        owners = np.sort(self.user_rows)
        ranks = np.arange(len(owners)) - owners.searchsorted(owners)
        top = np.flatnonzero(ranks < self.k)
        discounts = 1 / np.log2(np.arange(self.k) + 2)
        groups = self.user_rows.astype(np.min_scalar_type(owners[-1]))  # Short keys sort faster.

        def dcg(costs: NDArray[Any]) -> NDArray[np.float64]:
            return self.gains[np.lexsort((costs, groups))[top]].reshape(-1, self.k) @ discounts

        ideal = dcg(-self.gains)
        return float(np.mean([dcg(costs) / ideal for costs in orderings]))
