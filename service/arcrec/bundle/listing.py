"""What a bundle says about its items besides their vectors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from arcrec.arrays import Mask, RowLists, Rows
from arcrec.bundle.strings import MISSING, Ids, Strings


@dataclass(frozen=True)
class Listing:
    """By item row. The model's items come first, then those that only the item file names."""

    ids: Ids
    titles: Strings  # "" for none
    hidden: Mask
    tag_names: Ids
    tags: RowLists  # tag rows by item row
    tagged: RowLists  # item rows by tag row

    @classmethod
    def of(
        cls,
        item_ids: Sequence[str],
        titles: Mapping[str, str],
        tags: Mapping[str, Collection[str]],
        hidden: Collection[str],
    ) -> Self:
        names = sorted(set(chain.from_iterable(tags.values())))
        tag_rows = {name: row for row, name in enumerate(names)}
        lists = [sorted({tag_rows[name] for name in tags.get(item, ())}) for item in item_ids]
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        flat = np.fromiter(chain.from_iterable(lists), np.int32)
        by_item = RowLists(np.concatenate([[0], np.cumsum(lengths)]), flat)
        positions = RowLists.grouping(flat, len(names))
        return cls(
            ids=Ids.of(item_ids),
            titles=Strings.of(titles.get(item, "") for item in item_ids),
            hidden=np.fromiter((item in hidden for item in item_ids), np.bool_, len(item_ids)),
            tag_names=Ids.of(names),
            tags=by_item,
            tagged=RowLists(positions.offsets, by_item.owners()[positions.rows]),
        )

    def items_with(self, tag: str) -> Rows:
        tag_row = self.tag_names.row(tag)
        return self.tagged.rows[:0] if tag_row == MISSING else self.tagged[tag_row]
