"""A first reading of a log's values, types and times, and the other readings worth a trial."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Mask
from arcrec.errors import InputError
from arcrec.facts import DISLIKE
from arcrec.weighting import DAY, RETURN_TYPES, Weighting
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.options import FitOptions, parse_type_weights

Choices = Mapping[str, Any]
"""Settings by the name of their option."""

Ladders = Mapping[str, tuple[Any, ...]]
"""By option, the values worth a trial, in order."""

GLANCES = ("view", "pageview", "page_view", "view_item", "impression", "click", "visit")
_GLANCE = re.compile(r"(?<!re)view|impression|click|visit|browse|detail|^pv$")
_INTENT = re.compile(r"cart|basket|wish|save|bookmark")
_COMMITMENT = re.compile(r"purchas|buy|bought|order|transaction|checkout|^$")
_GLANCE_WEIGHT, _INTENT_WEIGHT = 0.25, 0.5
_SAMPLED_EVENTS = 200_000


@dataclass(frozen=True)
class Meaning:
    """`fixed` is what no trial changes; `start` is the first guess at the rest."""

    fixed: Choices  # fields of a `Weighting`
    start: Choices
    ladders: Ladders
    days: float  # the time that the log spans; 0 if it is undated
    repeats: bool  # whether some pairs have several events

    @classmethod
    def of(cls, log: Log, options: FitOptions) -> Self:
        fixed: dict[str, Any] = {}
        start: dict[str, Any] = {"value_weights": "none", "half_life": 0.0}
        ladders: dict[str, tuple[Any, ...]] = {}
        repeated = _repeated_share(log)
        values = _sample(log.values)
        if len(values) and _kind(log, options, values, repeated) == "rating":
            fixed |= _rating_scale(values)
            start |= {"value_kind": "rating", "value_weights": "cubic"}
            if np.ptp(values):
                ladders["value_weights"] = ("none", "linear", "cubic", "steep")
        else:
            counts = values[values > 0]
            fixed["typical_value"] = float(np.median(counts)) if len(counts) else 1.0
            start |= {"value_kind": "count"} if len(values) else {}
            curves = ("repeats",) * (repeated > 0.01) + ("log", "sqrt") * _vary(counts)
            if curves:
                start["value_weights"], ladders["value_weights"] = curves[0], ("none", *curves)

        weights = _type_weights(log)
        fixed |= _seen_rule(log, options, weights)
        if weights:
            start["type_weights"] = _spelt(weights, 1)
            ladders["type_weights"] = tuple(_spelt(weights, power) for power in (0.5, 1, 2))

        fixed["reference_time"], days = _period(log)
        if days:
            rungs = (*(float(f"{days / 3**step:.2g}") for step in range(5, -1, -1)), 0.0)
            start |= {"half_life": rungs[-2], "fallback_half_life": rungs[-4]}
            ladders |= {"half_life": rungs, "fallback_half_life": rungs[:-1]}
        return cls(fixed, start, ladders, days, repeated > 0.01)

    @property
    def rated(self) -> bool:
        return "rating_scale" in self.fixed

    def weighting(self, choices: Choices) -> Weighting:
        names = ("value_weights", "half_life", "repeat_bonus", "repeat_half_life")
        types = parse_type_weights(
            (*self.start.get("type_weights", ()), *choices.get("type_weights", ()))
        )
        # A live view means the same, whether or not the log had any.
        types = dict.fromkeys(self.fixed.get("unseen_types", ()), _GLANCE_WEIGHT) | types
        given = {name: choices[name] for name in names if name in choices}
        return Weighting(**self.fixed, **given, type_weights=types)

    def gains(self) -> Weighting:
        """What a held-out pair is worth. No choice affects it, and the strongest signs dominate."""
        sharpest = self.ladders.get("type_weights", ((),))[-1]
        curve = "steep" if self.rated else "none"
        return self.weighting({"value_weights": curve, "type_weights": sharpest})


def count_returns(log: Log, options: FitOptions) -> int:
    """The events that are taken off purchases. A negative rating is not one, but a dislike."""

    def typed(names: Container[str]) -> Mask:
        if log.types is None:
            return np.zeros(len(log), np.bool_)
        return np.array([name in names for name in log.type_names])[log.types]

    returns = typed(RETURN_TYPES)
    if log.values is not None and (negative := log.values < 0).any():
        kind = _kind(log, options, _sample(log.values), _repeated_share(log))
        if kind == "count":
            returns |= negative & ~typed({DISLIKE})
    return int(np.count_nonzero(returns))


def _sample(column: NDArray[Any] | None) -> NDArray[np.float64]:
    """Evenly spaced entries among those that are not missing."""
    if column is None:
        return np.empty(0)
    some = column[:: len(column) // _SAMPLED_EVENTS | 1]
    if np.isnan(some).mean() > 0.99:
        some = column
    return np.asarray(some[~np.isnan(some)], np.float64)


def _vary(values: NDArray[np.float64]) -> bool:
    return bool(len(values) and np.ptp(values))


def _repeated_share(log: Log) -> float:
    """The share of events that are not the first of their pair, among some of the users."""
    some = log.user_rows <= len(log.user_ids) * _SAMPLED_EVENTS // max(len(log), 1)
    keys = np.sort((log.user_rows[some].astype(np.int64) << 32) + log.item_rows[some])
    return float(np.count_nonzero(keys[1:] == keys[:-1]) / max(len(keys), 1))


def _kind(log: Log, options: FitOptions, values: NDArray[np.float64], repeated: float) -> str:
    """Counts crowd at the bottom of their range and repeat; ratings do neither."""
    if kind := options.value_kind or log.value_kind:
        return kind
    lowest, top = _range(values)
    mostly_missing = log.values is not None and 2 * np.isnan(log.values).sum() > len(log)
    if repeated > 0.1 or lowest == top or mostly_missing:
        return "count"
    if lowest < 0:
        return "rating" if np.mean(values < 0) > 0.1 else "count"
    thumbs = np.isin(values, (0, 1)).all()
    return "rating" if thumbs or np.median(values) > lowest + 0.35 * (top - lowest) else "count"


def _range(values: NDArray[np.float64]) -> tuple[float, float]:
    """The lowest and the top value, but for stray ones."""
    lowest, top = np.quantile(values, (0.001, 0.999), method="nearest")
    return (lowest, top) if lowest < top else (values.min(), values.max())


def _rating_scale(values: NDArray[np.float64]) -> Choices:
    lowest, top = map(float, _range(values))
    thumbs = lowest == 0 < top and np.isin(values, (0, top)).all()
    dislike_below = top / 2 if thumbs else 0.0
    if lowest < top < 0:  # A scale with no positive side has no neutral point at 0 either.
        dislike_below = lowest
    # Where nobody gave less than four stars of five, four stars are not the bottom of the scale.
    lowest = min(lowest, top / 5 if top > 0 else top - 1)
    return {
        "rating_scale": (lowest, top),
        "typical_value": float(np.mean(values[values >= dislike_below].clip(lowest, top)))
        if values.max() >= dislike_below
        else top,
        "dislike_below": dislike_below,
    }


def _type_weights(log: Log) -> dict[str, float]:
    """By name where the name tells, else the commoner the weaker. Empty for a single type."""
    if log.types is None:
        return {}
    counts = {
        name: count
        for code, name in enumerate(log.type_names)
        if name != DISLIKE and name not in RETURN_TYPES
        if (count := int(np.count_nonzero(log.types == code)))
    }
    if len(counts) < 2:
        return {}
    rare = max(min(counts.values()), 0.02 * len(log))

    def weight(name: str) -> float:
        if _COMMITMENT.search(name):
            return 1.0
        if _INTENT.search(name):
            return _INTENT_WEIGHT
        if _GLANCE.search(name):
            return _GLANCE_WEIGHT
        return float(np.clip(np.sqrt(rare / counts[name]), _GLANCE_WEIGHT, 1))

    return {name: weight(name) for name in counts}


def _seen_rule(log: Log, options: FitOptions, weights: Mapping[str, float]) -> Choices:
    """A mere view does not count as seen where the log has a stronger type."""
    if options.seen_types is not None:
        named = tuple(name.strip().lower() for name in options.seen_types)
        if log.types is not None and named and not set(named) & set(log.type_names):
            types = ", ".join(filter(None, log.type_names))
            raise InputError(f"names none of the log's event types: {types}", "seen_types")
        return {"seen_types": named}
    names = set(weights or log.type_names) - RETURN_TYPES - {DISLIKE}
    glances = {
        name for name in names if _GLANCE.search(name) and weights.get(name, 0) < _INTENT_WEIGHT
    }
    if names and names <= glances:
        return {}
    return {"unseen_types": tuple(sorted(glances.union(GLANCES)))}


def _spelt(weights: Mapping[str, float], power: float) -> tuple[str, ...]:
    return tuple(f"{name}={weight**power:.2g}" for name, weight in weights.items())


def _period(log: Log) -> tuple[float, float]:
    """The newest time and the days spanned. A stray date far in the future moves neither."""
    times = _sample(log.times)
    if log.times is None or not len(times):
        return 0.0, 0.0
    early, late = np.quantile(times, (0.01, 0.99), method="nearest")
    plausible = log.times <= late + max((late - early) / 4, DAY)
    newest = float(np.max(log.times, where=plausible, initial=late))
    mostly_dated = np.count_nonzero(plausible) * 2 > len(log)
    return newest, float(newest - early) / DAY if mostly_dated else 0.0
