"""What callers send."""

import re
import time
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from arcrec.errors import InputError, LimitError
from arcrec.schemas import limits
from arcrec.schemas.fields import ContextIds, Id, Ids, K, Request, Seen, Tags, Text, Title, Vector

_CLOCK_SLACK_SECONDS = 86_400  # Covers a local time sent as if it were UTC.

_TAGS = "Only items that carry every one of these tags."


def _example(**fields: Any) -> ConfigDict:
    """What /docs offers to send. Left to itself it fills in every field, and is refused."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


class _ListFields(Request):
    k: K = 10
    details: bool = Field(False, description="Add each item's title and tags.")
    exclude: Ids = Field((), description="Items to leave out.")


class _UserFields(_ListFields):
    seen: Seen | None = Field(
        None, description="What to do with the user's own items. The default is the model's."
    )
    liked: ContextIds = Field((), description="Items to move towards. They are left out.")
    disliked: ContextIds = Field((), description="Items to move away from. They are left out.")


class RecommendRequest(_UserFields):
    model_config = _example(user_id="42", k=10, details=True)

    tags: Tags = Field((), description=_TAGS)
    user_id: Id | None = None
    vector: Vector | None = Field(None, description="Start here, not at the user's own vector.")
    context_vector: Vector | None = Field(None, description="Blended into the query last.")
    context_weight: float = Field(0.5, ge=0, le=1, description="The share of `context_vector`.")
    candidates: Ids | None = Field(None, description="Rank these items only.")
    model_version: Text | None = Field(None, description="Fail with 409 if this is not active.")


class UserQuery(_UserFields):
    """The part of `RecommendRequest` that fits in a URL."""

    tags: Tags = Field((), alias="tag", description=_TAGS)

    vector: ClassVar[None] = None
    context_vector: ClassVar[None] = None
    context_weight: ClassVar[float] = 0.0
    candidates: ClassVar[None] = None
    model_version: ClassVar[None] = None


ListRequest = RecommendRequest | UserQuery


class ExplainRequest(RecommendRequest):
    model_config = _example(user_id="42", item_id="318")

    item_id: Id


class ExplainQuery(UserQuery):
    item_id: Id


class BatchRequest(Request):
    requests: Annotated[
        tuple[RecommendRequest, ...], Field(max_length=limits.MAX_BATCH_REQUESTS, fail_fast=True)
    ]

    @model_validator(mode="after")
    def _fits_in_one_answer(self) -> Self:
        if sum(request.k for request in self.requests) > limits.MAX_BATCH_ITEMS:
            raise LimitError(f"k may add up to at most {limits.MAX_BATCH_ITEMS}", "requests")
        return self


class SimilarQuery(_ListFields):
    tags: Tags = Field((), alias="tag", description=_TAGS)
    candidates: Ids | None = Field(None, description="Rank these items only.")


class SimilarToQuery(SimilarQuery):
    item_id: Id


class SampleQuery(Request):
    k: K = 10


class TagQuery(Request):
    q: Title = Field("", description="A part of the tag, in any letter case.")
    k: K = 100


class ItemQuery(Request):
    q: Title = Field("", description="An id, or words that the title holds, in any letter case.")
    k: K = 10
    tag: Tags = Field((), description=_TAGS)
    hidden: bool = Field(False, description="List the hidden items instead of the others.")


class Event(Request):
    model_config = _example(user_id="42", item_id="318")

    user_id: Id
    item_id: Id
    type: Text | None = Field(None, description="As in the training log. `dislike` pushes away.")
    value: float | None = Field(
        None,
        gt=-limits.MAX_MAGNITUDE,
        lt=limits.MAX_MAGNITUDE,
        description="A rating or a quantity, as in the training log.",
    )
    timestamp: datetime | None = Field(
        None, description="ISO 8601 (UTC unless it says) or Unix time. The default is now."
    )
    id: Id | None = Field(None, description="An id that this user has sent before is a no-op.")

    @field_validator("type")
    @classmethod
    def _spelt_as_in_a_log(cls, name: str | None) -> str | None:
        return (name or "").strip().lower() or None

    @field_validator("timestamp", mode="before")
    @classmethod
    def _not_a_bare_date(cls, moment: object) -> object:
        if isinstance(moment, str | int) and re.fullmatch(r"(19|20)\d{6}", str(moment)):
            raise ValueError(f"{moment} could be a date or a Unix time: write a date as 2026-03-01")
        return moment

    @field_validator("timestamp")
    @classmethod
    def _in_the_past(cls, moment: datetime | None) -> datetime | None:
        if moment is None:
            return None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        # One event dated far ahead would make every other one look too old to count.
        if not 0 <= moment.timestamp() <= time.time() + _CLOCK_SLACK_SECONDS:
            raise ValueError(f"{moment.isoformat()} is in the future or before 1970")
        return moment


class EventsRequest(Request):
    events: Annotated[tuple[Event, ...], Field(max_length=limits.MAX_WRITES, fail_fast=True)]


class MergeRequest(Request):
    visitor_id: Id = Field(alias="from", description="The visitor whose events join the account.")


class ItemChange(Request):
    model_config = _example(hidden=False)

    hidden: bool | None = None
    title: Title | None = None
    tags: Tags | None = Field(None, description="Replaces all of the item's tags.")
    like: ContextIds | None = Field(
        None, description="Places an item that the model does not know among these."
    )

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.like == ():
            raise InputError("must name at least one item", "like")
        if (self.hidden, self.title, self.tags, self.like) == (None, None, None, None):
            raise InputError("give at least one of hidden, title, tags and like")
        return self


class NamedItemChange(ItemChange):
    model_config = _example(id="318", hidden=False)

    id: Id


class ItemsChange(Request):
    items: Annotated[
        tuple[NamedItemChange, ...], Field(max_length=limits.MAX_WRITES, fail_fast=True)
    ]


class ActivateRequest(Request):
    version: Text


class PushQuery(Request):
    activate: bool = Field(True, description="Make the version active once it is published.")
