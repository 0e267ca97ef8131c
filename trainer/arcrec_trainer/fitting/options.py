"""What a user may say about a fit. Whatever is left as None is chosen from the data."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

AlgorithmName = Literal["ibpr", "ibpr-paper", "bpr", "bpr-plus", "ipmf", "cfee", "coe", "popular"]
TAKEN_ONLY_BY = {"sampler": ("ibpr-paper", "bpr", "bpr-plus", "coe"), "gradient": ("ibpr-paper",)}
UNTYPED = "(untyped)"  # a readable name for the empty type


class FitOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    algorithm: AlgorithmName = Field("ibpr", description="The model to fit.")
    dim: int = Field(64, ge=2, le=1024, description="Dimensions of a vector.")
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds every random choice.")
    threads: int | None = Field(
        None, ge=1, le=256, description="Threads to fit on; all cores if not given."
    )
    scale: float | None = Field(
        None, gt=0, le=25, description="How sharply the loss tells near items from far ones."
    )
    epochs: int | None = Field(None, ge=1, le=100_000, description="Passes over the log.")
    learning_rate: float | None = Field(None, gt=0, le=1e9, description="Size of the first steps.")
    regularization: float | None = Field(
        None, ge=0, le=1e6, description="How strongly the fit is held back from noise."
    )
    sampler: Literal["rated-pairs", "unrated", "popular"] | None = Field(
        None, description="Where ibpr-paper, bpr, bpr-plus and coe draw the lesser item from."
    )
    gradient: Literal["sampled", "full"] | None = Field(
        None, description="For ibpr-paper: full is the paper's Algorithm 1."
    )
    popularity_weight: float | None = Field(
        None, ge=0, le=100, description="Weight of an item's log-popularity in its score."
    )
    value_kind: Literal["rating", "count"] | None = Field(
        None, description="Whether values are ratings (the latest stands) or counts (they add up)."
    )
    value_weights: Literal["none", "repeats", "log", "sqrt", "linear", "cubic", "steep"] | None = (
        Field(
            None, description="The curve from values to weights. `repeats` counts events instead."
        )
    )
    half_life: float | None = Field(
        None, ge=0, le=1e6, description="Days in which an event's weight halves; 0 for no decay."
    )
    fallback_half_life: float | None = Field(
        None, ge=0, le=1e6, description="The same for the popularity list that unknown users get."
    )
    seen: Literal["exclude", "include"] | None = Field(
        None, description="Whether lists hold a user's own items, where a request does not say."
    )
    seen_types: tuple[str, ...] | None = Field(
        None, max_length=64, description="The event types that count as seen."
    )
    type_weights: tuple[str, ...] | None = Field(
        None, max_length=64, description="Weights of event types, each like view=0.2."
    )
    repeat_bonus: float | None = Field(
        None, ge=0, le=1e6, description="Added to the score of an item that the user has just had."
    )
    repeat_half_life: float | None = Field(
        None, ge=0, le=1e6, description="Days in which such an event counts half; 0 for no decay."
    )

    @field_validator(*TAKEN_ONLY_BY)
    @classmethod
    def _check_taken(cls, value: str | None, info: ValidationInfo) -> str | None:
        takers = TAKEN_ONLY_BY[info.field_name or ""]
        if value is not None and info.data.get("algorithm") not in takers:
            raise ValueError(f"applies only to {', '.join(takers)}")
        return value

    @field_validator("type_weights")
    @classmethod
    def _check_type_weights(cls, entries: tuple[str, ...] | None) -> tuple[str, ...] | None:
        parse_type_weights(entries or ())
        return entries


def parse_type_weights(entries: tuple[str, ...]) -> dict[str, float]:
    """{"view": 0.2} from ("view=0.2",)."""
    weights = {}
    for entry in entries:
        name, equals, number = entry.rpartition("=")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not equals or not 0 <= weight <= 1000:
            raise ValueError(f"{entry!r} is not a type and a weight from 0 to 1000, like view=0.2")
        name = name.strip().lower()
        weights["" if name == UNTYPED else name] = weight
    return weights
