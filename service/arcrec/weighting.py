"""How values, types and age become weights, for a training row and a live event alike."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from arcrec import netting
from arcrec.arrays import Floats, Mask, Offsets, Rows, Times
from arcrec.facts import DISLIKE

DAY = 86_400.0
RETURN_TYPES = frozenset({"return", "returned", "refund", "refunded", "cancel", "cancelled"})

Curve = Literal["none", "repeats", "log", "sqrt", "linear", "cubic", "steep"]


class Affinities(NamedTuple):
    """What one user's events add up to, by item."""

    item_rows: Rows  # ascending, distinct
    weights: Floats  # negative for a dislike, 0 for a purchase that was returned in full
    seen: Mask
    disliked: Mask  # never together with `seen`
    strengths: Floats  # the decayed number of times that the user took the item


class Weighting(BaseModel):
    """weight of a pair = its strongest event's type weight and recency * a curve of its values.

    Values are ratings, of which the latest stands, or counts, which add up and of which a negative
    one is a return. A dislike stands until a later event that counts as seen.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    value_weights: Curve = "none"
    rating_scale: tuple[float, float] | None = None  # lowest and top; None where values are counts
    typical_value: float = 1.0  # stands in for a missing value
    dislike_below: float = 0.0  # a lower rating is a dislike, a lower count a return
    type_weights: dict[str, float] = {}  # any other type weighs 1
    seen_types: tuple[str, ...] | None = None  # if given, no other type counts as seen
    unseen_types: tuple[str, ...] = ()  # otherwise, every type but these does
    half_life: float = Field(0.0, ge=0)  # days; 0 for no decay
    repeat_bonus: float = Field(0.0, ge=0)
    repeat_half_life: float = Field(0.0, ge=0)
    reference_time: float = 0.0  # of the newest event in training; seconds since 1970, UTC

    def weigh(
        self,
        item_rows: Rows,
        values: Floats,
        types: Sequence[str | None],
        times: Times,
        now: float,
    ) -> Affinities:
        """Nets one user's events, decayed to `now`. A missing value is NaN."""
        names, codes = self._type_codes
        other = len(names) - 1
        type_codes = [codes.get(name.lower(), other) if name else 0 for name in types]
        events = (item_rows, values, times, np.array(type_codes, np.uint16))
        offsets, order = np.array([0, len(item_rows)]), item_rows.argsort(kind="stable")
        netted = netting.net_events(offsets, order, events, self._live_types, self._rule, now)
        return Affinities._make(netted[1:])

    def weigh_log(
        self,
        offsets: Offsets,
        order: netting.Order,
        events: netting.Events,
        type_names: Sequence[str],
    ) -> netting.Netted:
        """Nets the events of many users, decayed to `reference_time`. See `net_events`."""
        types = self._type_table(type_names or [""])
        return netting.net_events(offsets, order, events, types, self._rule, self.reference_time)

    @property
    def has_bonus(self) -> bool:
        return self.repeat_bonus > 0

    def bonus(self, strengths: Floats) -> Floats:
        """What is added to the score of a user's own items."""
        return np.float32(self.repeat_bonus) * np.sqrt(np.sqrt(strengths))

    def fade(self, seconds: float) -> float:
        """The factor by which strengths decay in `seconds`."""
        return float(2.0 ** (-max(seconds, 0.0) * _halvings(self.repeat_half_life)))

    def seen_among(self, type_names: Sequence[str]) -> tuple[str, ...]:
        """The named types whose events count as seen."""
        return tuple(name for name in type_names if name and self._role(name) == netting.SEEN)

    def _type_table(self, names: Sequence[str]) -> Floats:
        rows = [(self.type_weights.get(name, 1.0), self._role(name)) for name in names]
        return np.array(rows, np.float32)

    def _role(self, type_name: str) -> int:
        if type_name == DISLIKE:
            return netting.DISLIKED
        if type_name in RETURN_TYPES:
            return netting.RETURN
        if self.seen_types is None:
            return netting.GLANCE if type_name in self.unseen_types else netting.SEEN
        return netting.SEEN if type_name in self.seen_types or not type_name else netting.GLANCE

    @cached_property
    def _type_codes(self) -> tuple[list[str], dict[str, int]]:
        """No type, every type with a rule of its own, and last one that stands for all others."""
        named = {DISLIKE, *RETURN_TYPES, *self.type_weights, *self.unseen_types}
        names = ["", *sorted(named.union(self.seen_types or ()) - {""}), "\0"]
        return names, {name: code for code, name in enumerate(names)}

    @cached_property
    def _live_types(self) -> Floats:
        return self._type_table(self._type_codes[0])

    @cached_property
    def _rule(self) -> netting.Rule:
        lowest, top = self.rating_scale or (0.0, 0.0)
        # On any scale the lowest rating stands where 1 does among 5 stars: at a fifth of the top.
        floor = lowest - (top - lowest) / 4
        return netting.Rule(
            float(netting.CURVES.index(self.value_weights)),
            self.typical_value or 1.0,
            floor,
            top - floor,
            self.dislike_below,
            _halvings(self.half_life),
            _halvings(self.repeat_half_life),
        )


def _halvings(half_life: float) -> float:
    return 1 / (half_life * DAY) if half_life else 0.0
