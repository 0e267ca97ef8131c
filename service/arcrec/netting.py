"""The kernel that nets each user's events into one entry an item. `Weighting` is its wrapper."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Floats, Mask, Offsets, Rows, Times
from arcrec.compiled import INNER, OUTER, kernel, unchecked

# What an event does. An event type is one row of (weight, role).
GLANCE, SEEN, RETURN, DISLIKED = range(4)
# How the values of a pair's events become a factor of its weight.
CURVES = ("none", "repeats", "log", "sqrt", "linear", "cubic", "steep")
_NONE, _REPEATS, _LOG, _SQRT, _LINEAR, _CUBIC, _STEEP = range(len(CURVES))
# An old event still tells more about its user than no event.
OLDEST_WEIGHT = 0.02
# No single pair may outweigh this many ordinary ones.
HEAVIEST_COUNT = 16.0

_EVENT_TYPES = tuple(map(np.dtype, (np.int32, np.float32, np.float64, np.uint16)))

Order = NDArray[np.uint32]
Events = tuple[Rows, Floats, Times, NDArray[np.uint16]]
"""Item rows, values, times and types. Each of the last three may be empty."""

Netted = tuple[Offsets, Rows, Floats, Mask, Mask, Floats]
"""Offsets by user, then by pair: item rows, weights, seen, disliked and strengths."""


class Rule(NamedTuple):
    """The numbers of a `Weighting`."""

    curve: float
    typical_value: float
    rating_floor: float
    rating_span: float  # 0 where values are counts
    dislike_below: float
    weight_decay: float  # halvings a second
    strength_decay: float


def net_events(
    offsets: Offsets, order: NDArray[Any], events: Events, types: Floats, rule: Rule, now: float
) -> Netted:
    """One entry for each pair of a user and an item.

    `order[offsets[user]:offsets[user + 1]]` are the positions of a user's events, sorted by item.
    """
    offsets, order = np.ascontiguousarray(offsets, np.int64), np.ascontiguousarray(order, np.uint32)
    columns: Any = tuple(map(np.ascontiguousarray, events, _EVENT_TYPES))
    netted = _room(len(offsets), len(order))
    pairs = _net_users()(offsets, order, columns, types, rule, now, netted)
    ends, rows, weights, seen, disliked, strengths = netted
    return ends, rows[:pairs], weights[:pairs], seen[:pairs], disliked[:pairs], strengths[:pairs]


def _room(offsets: int, pairs: int) -> Netted:
    rows, weights = np.empty(pairs, np.int32), np.empty(pairs, np.float32)
    seen, disliked = np.empty(pairs, np.bool_), np.empty(pairs, np.bool_)
    return np.zeros(offsets, np.int64), rows, weights, seen, disliked, np.empty(pairs, np.float32)


@unchecked(
    *(np.empty(0, np.int64), np.empty(0, np.uint32), tuple(np.empty(0, t) for t in _EVENT_TYPES)),
    *(np.empty((0, 2), np.float32), Rule(*[0.0] * 7), 0.0, _room(0, 0)),
)
@kernel(**OUTER)
def _net_users(
    offsets: Offsets,
    order: Order,
    events: Events,
    types: Floats,
    rule: Rule,
    now: float,
    out: Netted,
) -> int:
    item_rows = events[0]
    pair_offsets, rows, weights, seen, disliked, strengths = out
    pair = 0
    for user in range(len(offsets) - 1):
        start = offsets[user]
        while start < offsets[user + 1]:
            rows[pair] = item_rows[order[start]]
            stop = start + 1
            while stop < offsets[user + 1] and item_rows[order[stop]] == rows[pair]:
                stop += 1
            netted = _net_pair(order[start:stop], events, types, rule, now)
            weights[pair], seen[pair], strengths[pair] = netted
            disliked[pair] = weights[pair] < 0
            pair, start = pair + 1, stop
        pair_offsets[user + 1] = pair
    return pair


@kernel(**INNER)
def _net_pair(
    positions: Order, events: Events, types: Floats, rule: Rule, now: float
) -> tuple[float, bool, float]:
    """The weight of one pair, whether it counts as seen, and its strength."""
    disliked_at = seen_at = rated_at = -np.inf
    rating = rule.typical_value
    peak = mass = amount = strength = strongest = bought = returned = 0.0
    seen = disliked = False
    for position in positions:
        type_weight, role, value, time = _read_event(position, events, types, rule, now)
        if role == DISLIKED:
            disliked, disliked_at = True, max(disliked_at, time)
            continue
        seen |= role != GLANCE
        if role == RETURN:
            returned += np.inf if np.isnan(value) else abs(value)
            continue
        if role == SEEN:
            seen_at = max(seen_at, time)
            strength += type_weight * np.exp2(min(time - now, 0.0) * rule.strength_decay)
        if not np.isnan(value) and time >= rated_at:
            rating, rated_at = value, time
        # A return undoes purchases, not the views that led to them.
        if type_weight > strongest:
            strongest, bought = type_weight, 0.0
        if type_weight == strongest:
            bought += 1.0 if np.isnan(value) else value
        weight = type_weight * _recency(time, rule, now)
        peak, mass = max(peak, weight), mass + weight
        amount += weight * (1.0 if np.isnan(value) else value / rule.typical_value)

    if disliked and disliked_at >= seen_at:
        return -_recency(disliked_at, rule, now), False, 0.0
    if peak == 0 or (returned > 0 and returned >= bought) or (amount == 0 and not rule.rating_span):
        return 0.0, seen, 0.0
    kept = 1 - returned / bought if returned > 0 else 1.0
    if rule.rating_span > 0:
        size = min(max((rating - rule.rating_floor) / rule.rating_span, 0.0), 1.0)
    else:
        size = kept * (mass if rule.curve == _REPEATS else amount) / peak
    return peak * _curve(size, rule.curve), seen, kept * strength


@kernel(**INNER)
def _read_event(position: Any, events: Events, types: Floats, rule: Rule, now: float) -> Any:
    """An event's type weight, role, value and time. An undated event is as old as can be."""
    _, values, times, codes = events
    code = codes[position] if len(codes) else 0
    value = np.float64(values[position]) if len(values) else np.nan
    time = times[position] if len(times) else now
    role = int(types[code, 1])
    if role == GLANCE and value == 0:  # An export's way of saying that a view has no quantity.
        value = np.nan
    if value < rule.dislike_below and role != DISLIKED and role != RETURN:
        role = DISLIKED if rule.rating_span > 0 else RETURN
    return np.float64(types[code, 0]), role, value, -1e18 if np.isnan(time) else time


@kernel(**INNER)
def _recency(time: float, rule: Rule, now: float) -> float:
    if rule.weight_decay == 0 or time >= now:
        return 1.0
    return OLDEST_WEIGHT + (1 - OLDEST_WEIGHT) * float(np.exp2((time - now) * rule.weight_decay))


@kernel(**INNER)
def _curve(size: float, curve: float) -> float:
    """A factor that is 1 for the top rating, or for one event of the typical count."""
    if curve == _NONE:
        return 1.0
    if curve == _SQRT:
        factor = np.sqrt(size)
    elif curve == _LINEAR:
        factor = size
    elif curve == _CUBIC:
        factor = size * size * size
    elif curve == _STEEP:
        factor = (size * size * size) ** 2
    else:
        factor = np.log2(1 + size)
    return float(min(factor, HEAVIEST_COUNT))
