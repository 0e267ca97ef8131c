"""Runs every kernel once, so that no request waits for numba."""

import time

from arcrec.bundle.strings import Strings
from arcrec.facts import DISLIKE, ItemFacts, StoredEvent, UserFacts
from arcrec.recommender.answering import rank, written
from arcrec.recommender.items import LiveItems
from arcrec.recommender.loaded import LoadedModel
from arcrec.recommender.titles import TitleSieve
from arcrec.schemas.requests import RecommendRequest

_PLACED = "\x01"


def warm(loaded: LoadedModel) -> None:
    loaded.searcher.warm()
    item_id = loaded.bundle.listing.ids.strings[0]
    items = LiveItems(loaded, {_PLACED: ItemFacts(like=(item_id,))})
    events = tuple(
        StoredEvent(1, item_id, kind, None, time.time(), None) for kind in (DISLIKE, None)
    )
    request = RecommendRequest(seen="include", liked=(item_id,))
    outcome = rank(items, request, _PLACED, UserFacts(erased=False, events=events))
    written(items, outcome, details=True, degraded=False)
    TitleSieve(Strings.of([item_id]))
    if loaded.bundle.manifest.weighting.has_bonus:
        loaded.weighting.bonus(loaded.bundle.history.strengths[:1])
