"""An interaction log in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Rows, Times

ValueKind = Literal["rating", "count"]


@dataclass(frozen=True)
class Log:
    """One entry an event, in no particular order. A pair may repeat."""

    user_ids: Sequence[str]
    item_ids: Sequence[str]
    user_rows: Rows
    item_rows: Rows
    values: Floats | None = None  # NaN where an event has none
    times: Times | None = None  # seconds since 1970, UTC; NaN where an event has none
    types: NDArray[np.uint8] | None = None  # positions in `type_names`
    type_names: tuple[str, ...] = ()  # lower case; "" for an event without a type
    value_kind: ValueKind | None = None  # where the column's name tells

    def __len__(self) -> int:
        return len(self.user_rows)

    def take(self, events: NDArray[Any]) -> Self:
        """The events picked by a mask or by positions. Users and items keep their rows."""
        return replace(
            self,
            user_rows=self.user_rows[events],
            item_rows=self.item_rows[events],
            values=None if self.values is None else self.values[events],
            times=None if self.times is None else self.times[events],
            types=None if self.types is None else self.types[events],
        )
