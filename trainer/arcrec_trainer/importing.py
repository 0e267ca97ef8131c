"""Publishes vectors that were fitted elsewhere."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from arcrec.arrays import Floats, RowLists, unit
from arcrec.bundle.contents import Learnt
from arcrec.bundle.strings import Ids
from arcrec.defaults import Location, models_location
from arcrec.errors import InputError
from arcrec.index.searcher import true_scores
from arcrec.model import History, Metric, Model
from arcrec.registry import Registry
from arcrec.weighting import Weighting
from arcrec_trainer.anchoring.anchors import fit_anchors
from arcrec_trainer.anchoring.constants import fit_constants
from arcrec_trainer.anchoring.stand_ins import folded_in, implied_log
from arcrec_trainer.bundling import indexed, last_times, listed
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import Source, read_log
from arcrec_trainer.fitting.fit import Summary, summarize
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.inputs import Say, mention_returns, read_items
from arcrec_trainer.options import IndexChoice, picked, refuse_unknown
from arcrec_trainer.progress import CALIBRATING, Progress, announced, silent
from arcrec_trainer.publish import publish
from arcrec_trainer.report import Report
from arcrec_trainer.vector_files import Vectors, read_vectors


def import_vectors(
    item_vectors: Location,
    user_vectors: Location | None = None,
    *,
    metric: Metric,
    seen: Source | None = None,
    items: Source | None = None,
    models: Location | None = None,
    activate: bool = True,
    progress: Progress = silent,
    say: Say = lambda line: None,
    **options: Any,
) -> Report:
    """Publishes the vectors in `.npz` files. `options` are those of `arcrec import`."""
    refuse_unknown(options, ReadOptions, IndexChoice)
    reading, index = picked(ReadOptions, options), picked(IndexChoice, options).options()
    registry = Registry(models_location(models))
    registry.prepare()
    catalogue, items_report = read_items(items, reading, say)
    model, user_ids, item_ids = _read_model(item_vectors, user_vectors, metric, say)
    data: dict[str, Any] = {"item_file": items_report}

    if seen is None:
        log, summary = implied_log(model), None
    else:
        log, report, in_log = read_log([seen], reading)
        for line in report.lines():
            say(line)
        mention_returns(log, FitOptions(), say)
        catalogue = replace(catalogue, titles={**in_log.titles, **catalogue.titles})
        data["sources"] = report.model_dump(mode="json")["sources"]
        log = _renumbered(log, user_ids, item_ids, say)
        summary = summarize(log, FitOptions())
    weighting = summary.weighting if summary else Weighting()
    with announced(progress, CALIBRATING):
        anchors = fit_anchors(model, log, weighting)
        context = fit_constants(None, model, log, weighting)
    if summary:
        model, user_ids = folded_in(model, log, weighting, anchors, context), list(log.user_ids)
    else:
        summary = _without_history(model, anchors.prior, weighting)

    facts = {
        "algorithm": "imported",
        "default_seen": summary.default_seen,
        "weighting": weighting,
        "context": context,
        "data": data,
    }
    listing, times = listed(item_ids, catalogue), last_times(log)
    learnt = Learnt(
        model, Ids.of(user_ids), listing, summary.history, summary.popularity, anchors, times
    )
    bundle = indexed(learnt, facts, index, progress)
    publish(bundle, registry, activate)
    return Report.of(bundle.manifest, activate)


def _read_model(
    item_path: Location, user_path: Location | None, metric: Metric, say: Say
) -> tuple[Model, list[str], list[str]]:
    if metric not in get_args(Metric):
        raise InputError(f"must be one of {', '.join(get_args(Metric))}", "metric")
    items = read_vectors(item_path)
    if not items.ids:
        raise InputError(f"{item_path} holds no item")
    users = Vectors([], items.vectors[:0]) if user_path is None else read_vectors(user_path)
    dims = items.vectors.shape[1], users.vectors.shape[1]
    if dims[0] != dims[1]:
        raise InputError(f"the items have {dims[0]} dimensions and the users {dims[1]}")
    if metric != "euclidean" and not (kept := users.vectors.any(axis=1)).all():
        say(f"{(~kept).sum():,} user vectors are all zeros, which ranks nothing: left out")
        users = Vectors([users.ids[row] for row in np.flatnonzero(kept)], users.vectors[kept])
    item_vectors, user_vectors = items.vectors, users.vectors
    if metric == "cosine":
        if not (directed := item_vectors.any(axis=1)).all():
            item_id = items.ids[directed.argmin()]
            raise InputError(f"{item_path}: {item_id!r} is all zeros, so it has no cosine")
        item_vectors, user_vectors = unit(item_vectors), unit(user_vectors)
    biases = np.zeros(len(items.ids), np.float32) if items.biases is None else items.biases
    return Model(metric, item_vectors, biases, user_vectors), users.ids, items.ids


def _without_history(model: Model, prior: Floats, weighting: Weighting) -> Summary:
    """Nobody has seen anything, and the fallback ranks for the mean user."""
    items = model.item_vectors
    query, rows = prior if prior.any() else items[0], np.arange(len(items), dtype=np.int32)
    scores = true_scores(model.metric, items, model.item_biases, query, rows)
    nothing = RowLists.empty(len(model.user_vectors))
    return Summary(History(nothing, nothing, scores[:0]), scores, weighting, "exclude")


def _renumbered(log: Log, user_ids: list[str], item_ids: list[str], say: Say) -> Log:
    """`log` in the model's rows. Users that only the log has come after the model's."""
    item_rows = Ids.of(item_ids).rows(log.item_ids)[log.item_rows]
    known = item_rows >= 0
    if not known.any():
        raise InputError(
            f"the log names none of the vectors' items (it has {log.item_ids[0]!r}, they have "
            f"{item_ids[0]!r})",
            "seen",
        )
    if not known.all():
        say(f"{(~known).sum():,} rows name an item without a vector: left out")
    log = replace(log, item_ids=item_ids, item_rows=item_rows).take(known)
    active = [log.user_ids[row] for row in np.unique(log.user_rows).tolist()]
    everyone = list(dict.fromkeys([*user_ids, *active]))
    if added := len(everyone) - len(user_ids):
        say(f"{added:,} users have no vector, and get one from their items")
    user_rows = Ids.of(everyone).rows(log.user_ids)[log.user_rows]
    return replace(log, user_ids=everyone, user_rows=user_rows)
