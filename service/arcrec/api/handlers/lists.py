"""Routes that answer with ranked items."""

import asyncio
import time

import orjson

from arcrec.api.route import Text
from arcrec.api.service import Known, Service
from arcrec.errors import InputError
from arcrec.recommender.answering import Outcome, carry_out, make_plan, rank_similar, written
from arcrec.recommender.explaining import explanation
from arcrec.recommender.items import LiveItems
from arcrec.schemas.answers import Json
from arcrec.schemas.requests import (
    BatchRequest,
    ExplainQuery,
    ExplainRequest,
    ListRequest,
    RecommendRequest,
    SimilarQuery,
    UserQuery,
)

# How long one request may hold the event loop. Handing work to a thread costs a fifth of this.
_TURN_MICROSECONDS = 500


async def recommend_for_user(service: Service, user_id: str, query: UserQuery) -> Json:
    """The best items for a user. An unknown user gets the popular ones."""
    items = service.model.items()
    return await _answer(service, items, query, user_id, await service.user_facts(items, user_id))


async def recommend(service: Service, request: RecommendRequest) -> Json:
    """The best items for a user, a vector or a visitor's context. Nothing is stored."""
    items = service.model.items()
    known = await service.user_facts(items, request.user_id)
    return await _answer(service, items, request, request.user_id, known)


async def recommend_batch(service: Service, batch: BatchRequest) -> Text:
    """Many requests, answered in order from one version. If one is bad, the batch fails."""
    items = service.model.items()
    user_ids = [request.user_id for request in batch.requests]
    facts, degraded = await service.many_users_facts(items, user_ids)
    results, turn_began = [], time.perf_counter()
    for position, (request, user) in enumerate(zip(batch.requests, facts, strict=True)):
        try:
            answer = await _answer(service, items, request, request.user_id, (user, degraded))
        except InputError as error:
            raise type(error)(error.message, f"requests.{position}.{error.field}") from None
        results.append(orjson.dumps(answer))
        if time.perf_counter() - turn_began > _TURN_MICROSECONDS / 1e6:
            await asyncio.sleep(0)
            turn_began = time.perf_counter()
    return Text(b'{"results":[' + b",".join(results) + b"]}")


async def explain_for_user(service: Service, user_id: str, query: ExplainQuery) -> Json:
    """Why an item is or is not in the list that the same parameters give."""
    return await _explained(service, query, user_id, query.item_id)


async def explain(service: Service, request: ExplainRequest) -> Json:
    """Why an item is or is not in the list that the same body gives."""
    return await _explained(service, request, request.user_id, request.item_id)


async def similar_items(service: Service, item_id: str, query: SimilarQuery) -> Json:
    """The items nearest to this one, without regard to popularity."""
    items, degraded = service.model.items(), not service.follower.current

    def answer() -> Json:
        return written(items, rank_similar(items, query, item_id), query.details, degraded)

    found = answer() if _is_light(items, query) else await asyncio.to_thread(answer)
    service.tally.answers[found["source"], degraded] += 1
    return found


async def _explained(
    service: Service, request: ListRequest, user_id: str | None, item_id: str
) -> Json:
    items = service.model.items()
    facts, degraded = await service.user_facts(items, user_id)
    found = await asyncio.to_thread(explanation, items, request, user_id, facts, item_id)
    return {**found, "degraded": degraded}


async def _answer(
    service: Service, items: LiveItems, request: ListRequest, user_id: str | None, known: Known
) -> Json:
    facts, degraded = known
    if _is_light(items, request, len(facts.events) + len(request.liked) + len(request.disliked)):
        answer = _listed(service, items, request, user_id, known)
    else:
        answer = await asyncio.to_thread(_listed, service, items, request, user_id, known)
    service.tally.answers[answer["source"], degraded] += 1
    return answer


def _listed(
    service: Service, items: LiveItems, request: ListRequest, user_id: str | None, known: Known
) -> Json:
    plan = make_plan(items, request, user_id, known[0])
    ranked = carry_out(items, plan, request.k)
    service.recall.offer(items, plan, ranked[0])
    return written(items, Outcome(ranked, plan.source, plan.ignored_ids), request.details, known[1])


def _is_light(items: LiveItems, request: ListRequest | SimilarQuery, context: int = 0) -> bool:
    """Whether the answer can be worked out within one turn, if `context` items move the query."""
    k, listed = request.k, len(request.exclude) + len(request.candidates or ())
    microseconds = items.loaded.search_cost(k) + (3 if request.details else 0.3) * k
    if request.tags:
        microseconds += items.selection_cost(request.tags)
    return microseconds + 0.2 * listed + context < _TURN_MICROSECONDS
