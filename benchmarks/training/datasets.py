"""The public data sets, each split into a training and a test log, and how each is scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arcrec.arrays import Mask, RowLists, Rows
from arcrec.weighting import DAY, Weighting
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import read_log
from arcrec_trainer.fitting.pairs import SortedLog, select
from arcrec_trainer.validation import metrics
from arcrec_trainer.validation.metrics import Targets
from arcrec_trainer.validation.splits import Split, at_random

Metric = Callable[[Rows, Targets], float]
NRECALL = {"nRecall": metrics.normalized_recall}
BOTH = {"NDCG": metrics.ndcg, "Recall": metrics.recall}
RETAIL_WINDOW = 14 * DAY


@dataclass(frozen=True)
class Task:
    """What to ask of a model. The first metric is the one that a peer is tuned for."""

    name: str
    k: int
    metrics: dict[str, Metric]
    lowest_rating: float | None = None  # of a held-out item that counts
    with_seen: bool = False

    def questions(self, split: Split) -> tuple[Rows, Targets]:
        """The users of `split.train` who have something to be found, and what."""
        test = split.test
        if self.lowest_rating is not None:
            test = test.take(test.values >= self.lowest_rating)
        test = test.take(np.isin(test.user_rows, split.train.user_rows))
        if not self.with_seen:
            test = test.take(~_repeats(test, split.train))
        pairs = SortedLog.of(test).weigh(Weighting()).pairs  # less what was returned
        items = select(pairs.items, pairs.weights > 0)
        users = np.flatnonzero(np.diff(items.offsets)).astype(np.int32)
        return users, Targets.binary(items.take(users))

    def score(self, lists: Rows, targets: Targets) -> dict[str, float]:
        return {f"{name}@{self.k}": metric(lists, targets) for name, metric in self.metrics.items()}


@dataclass(frozen=True)
class DataSet:
    files: tuple[str, ...]  # one to split, or a published training and test file
    tasks: tuple[Task, ...]
    held_share: float = 0.2
    by_fortnight: bool = False

    def split(self, folder: Path, fold: int) -> Split:
        """Fold n is the random split with seed n, or the fortnight that ends n before the last."""
        paths = [folder / name for name in self.files]
        log = read_log(paths, ReadOptions(float_ids="strip"))[0]
        if len(paths) == 2:
            return Split.holding(log, np.arange(len(log)) >= len(read_log(paths[:1])[0]), "random")
        if self.by_fortnight:
            end = log.times.max() - fold * RETAIL_WINDOW
            return _last_fortnight(log.take(log.times <= end))
        return at_random(log, self.held_share, fold)

    def folds(self, wanted: int) -> range:
        return range(1 if len(self.files) == 2 else wanted)


def seen_items(log: Log) -> RowLists:
    return SortedLog.of(replace(log, values=None)).weigh(Weighting()).pairs.items


def _last_fortnight(log: Log) -> Split:
    return Split.holding(log, log.times > log.times.max() - RETAIL_WINDOW, "time")


def _repeats(test: Log, train: Log) -> Mask:
    keys = [(log.user_rows.astype(np.int64) << 32) + log.item_rows for log in (test, train)]
    return np.isin(*keys)


_TOP_RATED = (Task("top-rated", 10, NRECALL, lowest_rating=5),)
_PUBLISHED = (Task("unseen", 20, dict(reversed(BOTH.items()))),)

DATA_SETS = {
    "ml-100k": DataSet(("ml-100k/u.data",), _TOP_RATED, 0.4),
    "ml-1m": DataSet(("ml-1m/ratings.dat",), _TOP_RATED, 0.4),
    "ml-latest-small": DataSet(("ml-latest-small/ratings.csv",), _TOP_RATED, 0.4),
    "lastfm-2k": DataSet(("lastfm-2k/user_artists.dat",), (Task("unseen", 10, BOTH),)),
    "online-retail": DataSet(
        ("online-retail/online-retail.csv.gz",),
        (Task("first-time", 10, BOTH), Task("all", 10, BOTH, with_seen=True)),
        by_fortnight=True,
    ),
    "gowalla": DataSet(("gowalla/train.csv.gz", "gowalla/test.csv.gz"), _PUBLISHED),
    "yelp2018": DataSet(("yelp2018/train.csv.gz", "yelp2018/test.csv.gz"), _PUBLISHED),
}
