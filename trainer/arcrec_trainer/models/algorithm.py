"""What an algorithm is given and what it must offer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from arcrec.arrays import Floats, Offsets, RowLists, Rows
from arcrec.model import Model
from arcrec_trainer.progress import Progress

Lists = tuple[Offsets, Rows, Floats]
"""Weighted lists as a kernel takes them."""

SUMMED_AT_ONCE = 1 << 20  # bincount works on 16 bytes an entry


@dataclass(frozen=True)
class Pairs:
    """Each user's distinct items with their weights: negative for a dislike, 0 for a return."""

    items: RowLists
    weights: Floats  # beside `items.rows`
    item_count: int
    # (count, 3): user, preferred and other, if the log came as such. An other of -1 is not named.
    triples: Rows | None = None

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def user_count(self) -> int:
        return len(self.items)

    @property
    def lists(self) -> Lists:
        return self.items.offsets, self.items.rows, self.weights

    def matrix(self, values: Floats | None = None) -> "csr_array[np.float32]":
        """(users, items) of the weights, or of `values` beside them. It may share their memory."""
        entries = self.weights if values is None else values, self.items.rows, self.items.offsets
        return csr_array(entries, (self.user_count, self.item_count))

    @cached_property
    def item_weights(self) -> Floats:
        """By item, the sum of its positive weights."""
        sums = np.zeros(self.item_count)
        for start in range(0, len(self), SUMMED_AT_ONCE):
            part = slice(start, start + SUMMED_AT_ONCE)
            sums += np.bincount(self.items.rows[part], self.weights[part].clip(0), self.item_count)
        return sums.astype(np.float32)


@dataclass(frozen=True)
class Settings:
    """The numbers of one fit, named as in `FitOptions`. An algorithm reads those that it has."""

    dim: int = 64
    seed: int = 0
    threads: int = 1
    scale: float = 1.0
    epochs: int = 1
    learning_rate: float = 0.05
    regularization: float = 0.0
    value_kind: str | None = None
    sampler: str | None = None
    gradient: str = "sampled"

    @classmethod
    def among(cls, choices: Mapping[str, Any]) -> Self:
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in choices.items() if name in names})


@dataclass(frozen=True)
class Algorithm:
    """A way to fit, and the tuner's room to move.

    `start` gives the first guess, by option name, for a log of that many pairs, users and items.
    `ladders` gives the ordered values that the tuner may try in its place. An option that `start`
    names and `ladders` does not is fixed: this holds for those of the weighting too.

    `judged` may name two settings that need no ladder. `popularity_weight` is chosen for each trial
    without a refit. For `epochs`, see `hurry`: if that is above 1, trials run `hurry`² times fewer
    epochs than `start` gives, the best is repeated with `hurry` times as many, and the final fit
    runs them all unless that did harm.
    """

    fit: Callable[[Pairs, Settings, Progress], Model]
    start: Callable[[Pairs], Mapping[str, Any]]
    ladders: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    judged: tuple[str, ...] = ()
    hurry: int = 1
    reduce: bool = True  # whether an index gets the coordinates that make the score an angle

    def given(self, triples: Rows) -> Self:
        """This algorithm with `triples` beside the pairs of every fit, trials included."""

        def fit(pairs: Pairs, settings: Settings, progress: Progress) -> Model:
            return self.fit(replace(pairs, triples=triples), settings, progress)

        return replace(self, fit=fit)
