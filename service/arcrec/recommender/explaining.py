"""Why an item is, or is not, in a list."""

from dataclasses import replace

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.bundle.strings import MISSING
from arcrec.facts import UserFacts
from arcrec.recommender.answering import Plan, carry_out, make_plan
from arcrec.recommender.items import LiveItems
from arcrec.schemas.answers import Json
from arcrec.schemas.requests import ListRequest


def explanation(
    items: LiveItems, request: ListRequest, user_id: str | None, facts: UserFacts, item_id: str
) -> Json:
    """The fields of `schemas.answers.Explanation`, but for `degraded`."""
    plan = make_plan(items, request, user_id, facts)
    own = items.rows([item_id])
    rank = score = None
    if own[0] == MISSING:
        reason, message = (
            "unknown",
            "The model does not know it: train on its events, or use `like`.",
        )
    elif not len(plan.eligible.among(own)):
        reason, message = _ruled_out(items, request, plan, item_id, own.item())
    else:
        rows, scores = _all_scores(items, plan)
        place = rows.searchsorted(own[0])
        score = float(scores[place])
        rank = int(np.sum(scores[:place] >= score) + np.sum(scores[place:] > score)) + 1
        standing = f"It ranks {rank:,} of {len(rows):,} eligible items"
        if own[0] in carry_out(items, plan, request.k)[0]:
            reason, message = "listed", f"{standing}, and is in the list."
        elif rank <= request.k:
            reason, message = "missed", f"{standing}, but the index missed it: raise --recall."
        else:
            reason, message = "outranked", f"{standing}, and the list holds {request.k:,}."
    found = {"reason": reason, "message": message, "rank": rank, "score": score}
    return {"model_version": items.loaded.version, "item_id": item_id, **found}


def _all_scores(items: LiveItems, plan: Plan) -> tuple[Rows, Floats]:
    """Every eligible row, ascending, and its score."""
    rows = plan.eligible.rows()
    if plan.query is None:
        return rows, items.popularity[rows]
    scores = items.scores(plan.query, rows)
    if plan.rewards_own:
        own = replace(plan.eligible, only=plan.eligible.among(plan.profile.seen))
        own_rows, rewarded = carry_out(items, replace(plan, eligible=own), len(plan.profile.seen))
        scores[rows.searchsorted(own_rows)] = rewarded
    return rows, scores


def _ruled_out(
    items: LiveItems, request: ListRequest, plan: Plan, item_id: str, row: int
) -> tuple[str, str]:
    seen = request.seen or items.loaded.default_seen
    if items.hidden[row]:
        return "hidden", "It is hidden."
    if row in plan.profile.disliked:
        return "seen", "The user has disliked it."
    if seen == "exclude" and row in plan.profile.seen:
        return "seen", "The user has seen it: `seen=include` allows it."
    for field in ("disliked", "liked", "exclude"):
        if item_id in getattr(request, field):
            return "filtered", f"It is in `{field}`."
    if lacking := [tag for tag in request.tags if tag not in items.described(item_id)["tags"]]:
        return "filtered", f"It lacks the tag {lacking[0]!r}."
    if seen == "only" and row not in plan.profile.seen:
        return "filtered", "The user has not seen it, and `seen` is `only`."
    return "filtered", "It is not in `candidates`."
