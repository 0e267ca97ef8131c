"""Keeps a model that looks broken from replacing one that works."""

from collections.abc import Mapping
from typing import Any

from arcrec.bundle.manifest import Manifest
from arcrec_trainer.validation.metrics import lift

_LEAST_DATA = 0.7  # of the active model's
_LEAST_LIFT = 0.7  # of the active model's
_LEAST_LEAD = 0.25  # of what the active model's lift has over 1
_LEAST_FALL = 0.1  # in lift
# Standard errors of the new lift and of the active one. Between like models they add up to five. A
# model without taste is nearly the popularity list, so its own error is small and it stands out.
_CHANCE, _ACTIVE_CHANCE = 4, 1
_LOSING_LIFT = 0.9  # Not 1: where there is only popularity to learn, chance would decide.
_FEWEST_USERS = 100  # to judge quality by


def objections(new: Manifest, active: Manifest | None) -> list[str]:
    """Why `new` should not replace `active`. A first model meets none."""
    if active is None:
        return []
    found = [
        f"it has {new.data[count]:,} {count}, and the active model {active.data[count]:,}"
        for count in ("rows", "users", "items")
        if new.data[count] < _LEAST_DATA * active.data.get(count, 0)
    ]
    return found + (_on_default_lists(new, active) or _on_first_time_items(new, active))


def _on_default_lists(new: Manifest, active: Manifest) -> list[str]:
    ours = _lift(new.quality)
    # A lift that counts repeats cannot be set against one that does not.
    theirs = _lift(active.quality) if new.default_seen == active.default_seen else None
    if ours is not None and ours < _LOSING_LIFT:
        return [f"it loses to popularity, with {ours:.2f} times its NDCG"]
    if ours is not None and theirs is not None and ours < _LEAST_LIFT * theirs:
        return [_both_lifts(ours, theirs)]
    return []


def _on_first_time_items(new: Manifest, active: Manifest) -> list[str]:
    """Only these show taste. They are few and hard to foretell, so a fall must be beyond chance."""
    figures, active_figures = _first_time(new), _first_time(active)
    ours, theirs = _lift(figures), _lift(active_figures)
    if ours is None or theirs is None:
        return []
    error = figures["lift_error"]
    chance = _CHANCE * error + _ACTIVE_CHANCE * active_figures.get("lift_error", error)
    is_far_below = ours < max(_LEAST_LIFT * theirs, 1 + _LEAST_LEAD * (theirs - 1))
    if is_far_below and theirs - ours > max(chance, _LEAST_FALL):
        return [f"on first-time items {_both_lifts(ours, theirs)}"]
    return []


def _first_time(manifest: Manifest) -> Mapping[str, Any]:
    quality = manifest.quality
    return quality if manifest.default_seen == "exclude" else quality.get("first_time", {})


def _both_lifts(ours: float, theirs: float) -> str:
    return f"its lift over popularity is {ours:.2f}, and the active model's {theirs:.2f}"


def _lift(quality: Mapping[str, Any]) -> float | None:
    """Scores swing with the season, so each model is set against popularity on its own data."""
    if quality.get("users", 0) < _FEWEST_USERS:
        return None
    return lift(_ndcg(quality["model"]), _ndcg(quality["popularity"]), quality["users"])


def _ndcg(figures: dict[str, float]) -> float:
    return next(value for name, value in figures.items() if name.lower().startswith("ndcg"))
