"""The part of a log that trials learn from, and the questions that they are then asked."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from arcrec.arrays import Mask, RowLists, Rows
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.pairs import SortedLog, Weighed, select
from arcrec_trainer.validation import splits
from arcrec_trainer.validation.metrics import Targets

FEWEST_USERS = 30  # with fewer to ask, any difference between trials is chance
HELD_SHARE = 0.15
HELD_SHARE_BY_TIME = 0.1
_MOST_USERS = 6_000
_MOST_SCORES = 250_000_000  # users times items, for one trial
# People come back if this share of what they take next is something that they have had. Without
# times a repeat may be a duplicate row, so it takes more.
_COMING_BACK = 0.2
_COMING_BACK_UNDATED = 0.5


@dataclass(frozen=True)
class Questions:
    """Users, and for each the held-out items."""

    users: Rows
    targets: Targets

    def __len__(self) -> int:
        return len(self.users)


@dataclass(frozen=True)
class Holdout:
    split: splits.Split
    train: SortedLog
    meaning: Meaning  # as of the end of `train`
    known: Weighed  # `train`, for what each user has seen and disliked
    first_time: Questions  # items that are new to their user
    every: Questions
    comes_back: bool

    @classmethod
    def of(cls, log: Log, meaning: Meaning, seed: int) -> Self:
        """By time where there are times and enough users are met on both sides of the cut."""
        if not meaning.days:
            repeats = not meaning.rated and _repeat_share(log, meaning) > _COMING_BACK_UNDATED
            split = splits.at_random(log, HELD_SHARE, seed, whole_pairs=not repeats)
            return replace(cls.asking(split, meaning, seed), comes_back=repeats)
        holdout = cls.asking(splits.by_time(log, HELD_SHARE_BY_TIME), meaning, seed)
        if len(holdout.every) >= min(500, max(len(log.user_ids) / 4, FEWEST_USERS)):
            return holdout
        return cls.asking(splits.latest_by_user(log, HELD_SHARE, seed), meaning, seed)

    @classmethod
    def asking(cls, split: splits.Split, meaning: Meaning, seed: int) -> Self:
        meaning = as_of(meaning, split.train)
        train = SortedLog.of(split.train)
        known = train.weigh(meaning.gains())
        held = SortedLog.of(split.test).weigh(meaning.gains())
        active = np.diff(select(known.pairs.items, known.pairs.weights > 0).offsets) > 0
        wanted = (held.pairs.weights > 0) & active[held.pairs.items.owners()]
        wanted &= ~_among(held.pairs.items, select(known.pairs.items, known.disliked))
        again = _among(held.pairs.items, select(known.pairs.items, known.seen))
        taken = again[wanted & held.seen]
        comes_back = not meaning.rated and taken.sum() >= max(
            _COMING_BACK * len(taken), FEWEST_USERS
        )
        questions = _ask(held, wanted & ~again, seed), _ask(held, wanted, seed)
        return cls(split, train, meaning, known, *questions, bool(comes_back))


def as_of(meaning: Meaning, log: Log) -> Meaning:
    """`meaning` with age counted from the end of `log`, an earlier part of what it describes."""
    newest = meaning.fixed["reference_time"]
    if log.times is not None:
        newest = min(newest, float(np.fmax.reduce(log.times, initial=-1e18)))
    return replace(meaning, fixed={**meaning.fixed, "reference_time": newest})


def _repeat_share(log: Log, meaning: Meaning) -> float:
    """The share of the strongest events that repeat an earlier one."""
    strengths = SortedLog.of(log).weigh(meaning.gains()).strengths
    counts = np.floor(strengths[strengths >= 1])
    return 1 - len(counts) / float(counts.sum()) if len(counts) else 0.0


def _among(lists: RowLists, others: RowLists) -> Mask:
    """For each entry of `lists`, whether its owner has it in `others` too."""
    if not len(others.rows):
        return np.zeros(len(lists.rows), np.bool_)
    return np.asarray(Targets.binary(others).gains_at(lists.owners(), lists.rows) > 0)


def _ask(held: Weighed, wanted: Mask, seed: int) -> Questions:
    """Some of the users who have a `wanted` pair whose gain is not negligible beside the best."""
    gains = held.pairs.weights
    if wanted.any():
        wanted = wanted & (gains >= 0.05 * gains[wanted].max())
    items = select(held.pairs.items, wanted)
    most = int(np.clip(_MOST_SCORES // held.pairs.item_count, 500, _MOST_USERS))
    users = np.flatnonzero(np.diff(items.offsets)).astype(np.int32)
    users = np.sort(np.random.default_rng(seed).permutation(users)[:most])
    positions = RowLists(items.offsets, np.arange(len(items.rows), dtype=np.int32)).take(users)
    return Questions(users, Targets(items.take(users), gains[wanted][positions.rows]))
