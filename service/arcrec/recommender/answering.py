"""The pure functions that answer. Each gives the fields of a `schemas.answers` class."""

from collections.abc import Sequence
from dataclasses import dataclass

from arcrec.arrays import Floats, Rows
from arcrec.bundle.strings import MISSING
from arcrec.errors import ConflictError, NotFoundError
from arcrec.facts import UserFacts
from arcrec.index.searcher import NO_ROWS
from arcrec.recommender.items import LiveItems
from arcrec.recommender.profile import Profile
from arcrec.recommender.query import make_query
from arcrec.recommender.ranking import Eligible, Ranked, by_popularity, by_score, with_bonuses
from arcrec.recommender.rowsets import union, within, without
from arcrec.schemas.answers import Json, Source
from arcrec.schemas.requests import ListRequest, RecommendRequest, SimilarQuery


@dataclass(slots=True)
class Outcome:
    ranked: Ranked
    source: Source
    ignored_ids: list[str]


@dataclass(slots=True)
class Plan:
    """A request in the model's terms: what to search with, and among which items."""

    query: Floats | None  # None to rank by popularity
    source: Source
    eligible: Eligible
    profile: Profile
    rewards_own: bool  # whether the user's own items can be listed, and gain a bonus
    ignored_ids: list[str]


def rank(items: LiveItems, request: ListRequest, user_id: str | None, facts: UserFacts) -> Outcome:
    plan = make_plan(items, request, user_id, facts)
    return Outcome(carry_out(items, plan, request.k), plan.source, plan.ignored_ids)


def make_plan(
    items: LiveItems, request: ListRequest, user_id: str | None, facts: UserFacts
) -> Plan:
    loaded = items.loaded
    if request.model_version not in (None, loaded.version):
        raise ConflictError(f"the active version is {loaded.version}", "model_version")
    profile = Profile(items, user_id, facts)
    seen = request.seen or loaded.default_seen
    excluded = union(profile.seen if seen == "exclude" else NO_ROWS, profile.disliked)
    ignored: list[str] = []
    liked = disliked = NO_ROWS
    if request.liked:
        liked = _known(items, request.liked, ignored)
        excluded = union(excluded, liked)
    if request.disliked:
        disliked = _known(items, request.disliked, ignored)
        excluded, liked = union(excluded, disliked), without(liked, disliked)
    if request.exclude:
        excluded = union(excluded, _known(items, request.exclude, []))
    only = None if request.candidates is None else _known(items, request.candidates, ignored)
    if seen == "only":
        only = profile.seen if only is None else within(only, profile.seen)

    query, source = make_query(items, request, profile, liked, disliked)
    eligible = Eligible(items.selection(request.tags), excluded, only)
    rewards_own = seen != "exclude" and loaded.weighting.has_bonus and len(profile.seen) > 0
    return Plan(query, source, eligible, profile, rewards_own, ignored)


def carry_out(items: LiveItems, plan: Plan, k: int) -> Ranked:
    query, eligible, profile = plan.query, plan.eligible, plan.profile
    if query is None:
        return by_popularity(items, eligible, k)
    if plan.rewards_own:
        return with_bonuses(items, eligible, k, query, profile.seen, profile.bonuses())
    return by_score(items, eligible, k, query)


def rank_similar(items: LiveItems, request: SimilarQuery, item_id: str) -> Outcome:
    own = _known(items, (item_id,), [])
    if not len(own):
        raise NotFoundError(f"the model does not know the item {item_id!r}", "id")
    ignored: list[str] = []
    only = None if request.candidates is None else _known(items, request.candidates, ignored)
    excluded = union(own, _known(items, request.exclude, []))
    eligible = Eligible(items.selection(request.tags), excluded, only)
    ranked = by_score(items, eligible, request.k, items.vector(own.item()), biased=False)
    return Outcome(ranked, "model", ignored)


def written(items: LiveItems, outcome: Outcome, details: bool, degraded: bool) -> Json:
    rows, scores = outcome.ranked
    item_ids = items.ids(rows)
    pairs = zip(item_ids, scores.tolist(), strict=False)  # Checking takes as long as pairing.
    listed: list[Json] = [{"id": item_id, "score": score} for item_id, score in pairs]
    if details:
        for entry, title, tags in zip(listed, *items.details(item_ids), strict=True):
            entry["title"], entry["tags"] = title, tags
    return {
        "model_version": items.loaded.version,
        "source": outcome.source,
        "items": listed,
        "ignored_ids": outcome.ignored_ids and list(dict.fromkeys(outcome.ignored_ids)),
        "degraded": degraded,
    }


def user_vector(items: LiveItems, user_id: str, facts: UserFacts) -> list[float] | None:
    """The vector that a plain request for this user searches with."""
    profile = Profile(items, user_id, facts)
    query, _ = make_query(items, RecommendRequest(), profile, NO_ROWS, NO_ROWS)
    return None if query is None else query.tolist()


def _known(items: LiveItems, item_ids: Sequence[str], unknown: list[str]) -> Rows:
    """The distinct rows of `item_ids`, ascending. Ids without a row are added to `unknown`."""
    if not item_ids:
        return NO_ROWS
    rows = items.rows(item_ids)
    known = union(NO_ROWS, rows)
    if known[0] != MISSING:
        return known
    unknown += [item_id for item_id, row in zip(item_ids, rows.tolist(), strict=True) if row < 0]
    return known[1:]
