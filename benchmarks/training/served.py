"""arcrec as a user meets it: trained from a table, and asked through the served index."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from arcrec import Recommender
from arcrec.arrays import Rows
from arcrec_trainer import train
from arcrec_trainer.data.log import Log
from arcrec_trainer.report import Report


def frame_of(log: Log) -> pd.DataFrame:
    columns = {
        "user_id": np.array(list(log.user_ids))[log.user_rows],
        "item_id": np.array(list(log.item_ids))[log.item_rows],
        {"rating": "rating", "count": "quantity", None: "value"}[log.value_kind]: log.values,
        "timestamp": log.times,
    }
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})


def train_in(folder: Path, source: Path | pd.DataFrame, **options) -> Report:
    return train(source, models=folder / "models", state=folder / "state.db", **options)


def open_in(folder: Path) -> Recommender:
    return Recommender.open(folder / "models", state=folder / "state.db")


def served_lists(folder: Path, log: Log, users: Rows, **fields) -> Rows:
    """The active model's lists for `users`, in the rows of `log`."""
    with open_in(folder) as recommender:
        user_ids = [log.user_ids[user] for user in users]
        found = np.concatenate(
            [part.rows for part in recommender.recommend_many(user_ids, **fields)]
        )
        return rows_in(log.item_ids, recommender.item_ids)[found]


def rows_in(item_ids: Sequence[str], others: Sequence[str]) -> Rows:
    """The row of each of `others`, and a last -1, so that an empty place maps to itself."""
    rows = {item_id: row for row, item_id in enumerate(item_ids)}
    return np.array([*(rows[item_id] for item_id in others), -1], np.int32)
