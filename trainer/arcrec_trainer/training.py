"""The whole run, from a log to an active version."""

from dataclasses import replace
from typing import Any

from arcrec.bundle.contents import Learnt
from arcrec.bundle.manifest import Manifest
from arcrec.bundle.strings import Ids
from arcrec.defaults import Location, models_location
from arcrec.errors import GateError, InputError
from arcrec.registry import Registry
from arcrec_trainer.anchoring.anchors import fit_anchors
from arcrec_trainer.anchoring.constants import fit_constants
from arcrec_trainer.bundling import indexed, last_times
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import Source
from arcrec_trainer.fitting.fit import prepare
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.gate import objections
from arcrec_trainer.inheriting import inherit
from arcrec_trainer.inputs import Say, existing_store, mention_returns, read_inputs
from arcrec_trainer.models.table import ALGORITHMS
from arcrec_trainer.options import IndexChoice, picked, refuse_unknown
from arcrec_trainer.progress import CALIBRATING, Progress, Stopwatch, announced, silent
from arcrec_trainer.publish import publish
from arcrec_trainer.report import Report
from arcrec_trainer.sampling import context_sample


def train(
    *sources: Source,
    items: Source | None = None,
    models: Location | None = None,
    state: Location | None = None,
    activate: bool = True,
    force: bool = False,
    progress: Progress = silent,
    say: Say = lambda line: None,
    **options: Any,
) -> Report:
    """Fits a model on files, frames or a sparse matrix and on live events, and publishes it.

    `options` are those of `arcrec train`, spelt with underscores. Raises GateError for a model
    that looks much worse than the active one, unless `force` is set.
    """
    refuse_unknown(options, ReadOptions, FitOptions, IndexChoice)
    fitting = picked(FitOptions, options)
    index = picked(IndexChoice, options).options(
        seed=fitting.seed, threads=fitting.threads, reduce=ALGORITHMS[fitting.algorithm].reduce
    )
    registry, watch = Registry(models_location(models)), Stopwatch()
    registry.prepare()
    with watch.stage("read"), announced(progress, "Reading"), existing_store(state) as store:
        inputs = read_inputs(sources, items, picked(ReadOptions, options), (registry, store), say)
        user_ids = Ids.of(inputs.log.user_ids)
        mention_returns(inputs.log, fitting, say)
    times = last_times(inputs.log)
    final_fit = prepare(inputs.log, fitting, progress)
    # A long log takes more memory than the fit itself, and what is left to do needs only a sample.
    inputs = replace(inputs, log=context_sample(inputs.log))
    fitted = final_fit()
    del final_fit
    watch.seconds.update(fitted.seconds)
    with watch.stage("context"), announced(progress, CALIBRATING):
        model, listing = inherit(fitted.model, inputs, items is not None, registry, say)
        fitted = replace(fitted, model=model)  # frees the vectors from before the rotation
        anchors = fit_anchors(model, inputs.log, fitted.weighting)
        context = fit_constants(fitted.validation, model, inputs.log, fitted.weighting)
    facts = {
        "algorithm": fitting.algorithm,
        "default_seen": fitted.default_seen,
        "weighting": fitted.weighting,
        "context": context,
        "mark": inputs.mark,
        "data": inputs.report,
        "settings": fitted.settings,
        "quality": fitted.quality,
    }
    learnt = Learnt(model, user_ids, listing, fitted.history, fitted.popularity, anchors, times)
    with watch.stage("index"):
        bundle = indexed(learnt, facts, index, progress)
    with watch.stage("publish"), announced(progress, "Publishing"):
        against = (
            objections(bundle.manifest, _active_manifest(registry))
            if activate and not force
            else []
        )
        publish(bundle, registry, activate and not against)
    if against:
        raise GateError(bundle.manifest.version, against)
    return Report.of(bundle.manifest, activate, watch.seconds)


def _active_manifest(registry: Registry) -> Manifest | None:
    try:
        return registry.manifest(registry.active())
    except InputError:
        return None
