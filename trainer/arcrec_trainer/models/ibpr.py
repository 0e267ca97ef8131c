"""Indexable BPR with a scale, many negatives, and a pull between items that share users."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy import float32
from numpy.random import Generator
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows, unit
from arcrec.model import Model
from arcrec_trainer.models.algorithm import Algorithm, Lists, Pairs, Settings
from arcrec_trainer.models.graph import Neighbours, spectral_start
from arcrec_trainer.models.ibpr_kernel import GROUP, PAIRS_A_VISIT, Side, Steps, run_batch
from arcrec_trainer.models.workers import Workers, working
from arcrec_trainer.progress import FITTING, Progress

SCALES = (2.0, 2.6, 3.4, 4.3, 5.4, 6.7, 8.3, 10.3, 13.0, 16.0)
REGULARIZATIONS = (0.0, 0.25, 0.8, 2.5)
COLD_BIAS = -1.0  # of an item that nobody has taken

_BATCH = 256  # visits
_BATCHES_A_TASK = 16
_FEWEST_BATCHES = 16  # an epoch
_RIVALRY = 10  # c * negatives / items: so high that few pairs ever count as learnt
_MOST_STEPS = 180e6  # pairs times epochs
_FEWEST_EPOCHS = 54  # of a final fit, where the steps allow
_LONGEST_STEP = 100.0  # Already all but a right angle; a longer one would only overflow.


def fit_ibpr(pairs: Pairs, settings: Settings, progress: Progress) -> Model:
    """Unit vectors: the mean of those after each epoch of the second half."""
    random = np.random.default_rng(settings.seed)
    with working(settings.threads) as workers:
        neighbours = Neighbours.of(pairs, workers) if settings.regularization else None
        users, items = spectral_start(pairs, settings.dim, random, workers)
        descent = _Descent.begin(pairs, settings, (users, items))
        user_sums = np.zeros((len(users), settings.dim), float32)
        item_sums = np.zeros((len(items), settings.dim), float32)
        for epoch in range(settings.epochs):
            descent.run_epoch(random, workers)
            if neighbours:
                amount = settings.regularization / np.sqrt(1 + epoch)  # as Adagrad's steps shrink
                workers.over(len(items), partial(neighbours.smooth, items, amount))
            if epoch >= settings.epochs // 2:
                workers.over(len(users), partial(_add, user_sums, users))
                workers.over(len(items), partial(_add, item_sums, items))
            progress(FITTING, (epoch + 1) / settings.epochs)
    del descent, neighbours, users, items
    return _with_unlearnt(pairs, unit(user_sums), unit(item_sums))


@dataclass(frozen=True)
class _Descent:
    """The optimiser's state. Threads share it without locks, as their rows seldom collide."""

    lists: Lists
    users: Side
    items: Side
    visits: Rows
    rivals: Rows  # negatives are drawn evenly from these
    rivals_a_batch: int
    steps: Steps

    @classmethod
    def begin(cls, pairs: Pairs, settings: Settings, vectors: tuple[Floats, Floats]) -> Self:
        users, items = ((side, np.zeros(len(side), float32)) for side in vectors)
        warm = int(np.count_nonzero(pairs.item_weights))
        count = GROUP * int(np.clip(warm // 1024, 4, 16))
        rate = min(settings.learning_rate, _LONGEST_STEP)
        steps = float32(settings.scale), float32(rate), float32(_RIVALRY * warm / count)
        return cls(
            pairs.lists, users, items, _visits(pairs), _rivals(pairs, 8 * warm), count, steps
        )

    def run_epoch(self, random: Generator, workers: Workers) -> None:
        width = int(np.clip(len(self.visits) // _FEWEST_BATCHES, 1, _BATCH))
        count = -(-len(self.visits) // width)
        batches = random.permutation(count * width).reshape(count, width)
        tasks = np.array_split(
            batches, -(-count // (_BATCHES_A_TASK * workers.count)) * workers.count
        )
        workers.map(self._run_task, zip(tasks, random.spawn(len(tasks)), strict=True))

    def _run_task(self, task: tuple[NDArray[np.int64], Generator]) -> None:
        batches, random = task
        visits = self.visits.take(batches, axis=0, mode="wrap")
        picks = random.integers(len(self.rivals), size=(len(batches), self.rivals_a_batch))
        draws = random.random(batches.shape, float32)
        for batch in zip(visits, self.rivals[picks], draws, strict=True):
            run_batch(*batch, self.lists, self.users, self.items, self.steps)


def _visits(pairs: Pairs) -> Rows:
    """(visits, 2): each user as often as it takes to cover their pairs, and a count from 0."""
    counts = -(-np.diff(pairs.items.offsets) // PAIRS_A_VISIT)
    users = np.repeat(np.arange(pairs.user_count, dtype=np.int32), counts)
    firsts = (np.cumsum(counts) - counts).astype(np.int32)
    return np.stack([users, np.arange(len(users), dtype=np.int32) - firsts[users]], axis=1)


def _rivals(pairs: Pairs, size: int) -> Rows:
    """About `size` item rows, each as often as the square root of its weight says.

    That leaves the angles to tell taste more than popularity, which has a term of its own.
    """
    ends = np.cumsum(np.sqrt(pairs.item_weights), dtype=np.float64)
    counts = np.diff(np.rint(ends * (size / ends[-1])).astype(np.int64), prepend=0)
    return np.repeat(np.arange(pairs.item_count, dtype=np.int32), counts)


def _add(sums: Floats, vectors: Floats, start: int, stop: int) -> None:
    sums[start:stop] += vectors[start:stop, : sums.shape[1]]


def _with_unlearnt(pairs: Pairs, users: Floats, items: Floats) -> Model:
    """Places those whom no pair has pulled anywhere.

    Such a user is the mean user, moved away from any dislikes. Such an item lies where users differ
    least, so it scores near 0 for everyone, and its bias then sinks it.
    """
    offsets, rows, weights = pairs.lists
    filled = np.flatnonzero(np.diff(offsets))
    learnt = np.zeros(len(users), np.bool_)
    learnt[filled] = np.maximum.reduceat(weights, offsets[filled]) > 0
    some_users = users[np.flatnonzero(learnt)[:: len(users) // 50_000 + 1]]
    users[~learnt] = prior = unit(some_users.mean(axis=0) + 1e-3 * some_users[0])
    for user in filled[~learnt[filled]]:
        own = slice(offsets[user], offsets[user + 1])
        users[user] = unit(prior + 0.5 * unit(weights[own] @ items[rows[own]]))
    cold = pairs.item_weights == 0
    if cold.any():
        items[cold] = np.linalg.eigh(some_users.T @ some_users)[1][:, 0]
    return Model("cosine", items, np.where(cold, float32(COLD_BIAS), float32(0)), users)


def _start(pairs: Pairs) -> dict[str, float]:
    """The scale grows with how small a part of the catalogue a user takes.

    A large catalogue takes the most epochs to sort itself out. A very long log needs few, since
    each holds many steps. A small log's trials are kept short, to be quick.
    """
    users = np.count_nonzero(np.diff(pairs.items.offsets))
    items = np.count_nonzero(pairs.item_weights)
    sparsity = np.log(items * users / len(pairs))
    scale = min(SCALES[2:], key=lambda rung: abs(rung - 1.2 * sparsity))
    useful = np.clip(min(len(pairs) / 3000, items / 64), 27, 162)
    affordable = max(_MOST_STEPS / len(pairs), 6)
    return {
        "scale": scale,
        "epochs": int(min(max(useful, _FEWEST_EPOCHS), affordable)),
        "trial_epochs": int(min(useful, affordable)),
        "learning_rate": 1.0,
        "regularization": 0.8,
        "popularity_weight": round(0.5 / scale, 2),
    }


IBPR = Algorithm(
    fit_ibpr,
    _start,
    ladders={"scale": SCALES, "regularization": REGULARIZATIONS},
    judged=("epochs", "popularity_weight"),
    hurry=3,
)
