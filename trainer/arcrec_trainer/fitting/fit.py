"""The whole fit: choose the settings on a validation split, then learn from all the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from arcrec.arrays import Floats
from arcrec.errors import InputError
from arcrec.model import History, Model
from arcrec.weighting import Weighting
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.triples import TripleLog
from arcrec_trainer.fitting.choosing import Validation, choose, choose_without_trials
from arcrec_trainer.fitting.meaning import Choices, Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.pairs import SortedLog
from arcrec_trainer.fitting.popularity import fallback_scores, with_popularity
from arcrec_trainer.models.algorithm import Algorithm, Pairs, Settings
from arcrec_trainer.models.table import ALGORITHMS
from arcrec_trainer.progress import CHOOSING, FITTING, Progress, Stopwatch, announced, silent
from arcrec_trainer.sampling import triples_sample, tuning_sample


@dataclass(frozen=True)
class Summary:
    """What a log tells without a fit."""

    history: History
    popularity: Floats  # by item; the top is 1
    weighting: Weighting
    default_seen: Literal["exclude", "include"]


@dataclass(frozen=True)
class Fitted(Summary):
    model: Model
    settings: dict[str, Any]  # by option name; as options, they repeat the fit without tuning
    quality: dict[str, Any]  # empty, like `validation`, if no trial was run
    seconds: dict[str, float]  # by stage
    validation: Validation | None


def summarize(log: Log, options: FitOptions) -> Summary:
    """History, popularity and weighting of `log`, for vectors that were fitted elsewhere."""
    meaning = Meaning.of(log, options)
    choices = choose_without_trials(tuning_sample(log, options.seed), meaning, options)
    # No repeat bonus can be learnt for a stranger's scores, and without one seen items stay out.
    choices = {"seen": "exclude", **choices}
    return _weigh(SortedLog.of(log), meaning, choices)[0]


def fit(log: Log, options: FitOptions, progress: Progress = silent) -> Fitted:
    return prepare(log, options, progress)()


def prepare(log: Log, options: FitOptions, progress: Progress = silent) -> Callable[[], Fitted]:
    """Tunes and weighs. The final fit, which is returned, no longer holds on to `log`."""
    algorithm = ALGORITHMS[options.algorithm]
    if not isinstance(log, TripleLog):
        return _prepare(log, algorithm, options, progress)
    algorithm, log = algorithm.given(log.triples()), log.without_repeats()
    options = options.model_copy(update={"seen": options.seen or "exclude"})
    if (sample := triples_sample(log, options.seed)) is log:
        return _prepare(log, algorithm, options, progress)
    tuned = _prepare(sample, algorithm, options, progress)()
    options = FitOptions(**{**options.model_dump(), **tuned.settings})
    final_fit = _prepare(log, algorithm, options, progress)
    return lambda: replace(final_fit(), quality=tuned.quality, validation=tuned.validation)


def _prepare(
    log: Log, algorithm: Algorithm, options: FitOptions, progress: Progress
) -> Callable[[], Fitted]:
    watch = Stopwatch()
    with watch.stage("weigh"):
        meaning = Meaning.of(log, options)
        # Sorting twice takes less than keeping the order would add to the trials' memory.
        first = meaning.weighting(meaning.start)
        guess = algorithm.start(_learnable(SortedLog.of(log).weigh(first).pairs))
    with watch.stage("tune"), announced(progress, CHOOSING):
        chosen = choose(log, meaning, algorithm, options, guess, progress)
    with watch.stage("weigh"):
        summary, pairs = _weigh(SortedLog.of(log), meaning, chosen.choices)
    settings = _reported(log, chosen.choices, summary.weighting)

    def final_fit() -> Fitted:
        with watch.stage("fit"), announced(progress, FITTING):
            model = algorithm.fit(_learnable(pairs), Settings.among(chosen.choices), progress)
            model = _finite(with_popularity(model, pairs, chosen.choices["popularity_weight"]))
        return Fitted(
            **vars(summary),
            model=model,
            settings=settings,
            quality=chosen.quality,
            seconds=watch.seconds,
            validation=chosen.validation,
        )

    return final_fit


def _weigh(events: SortedLog, meaning: Meaning, choices: Choices) -> tuple[Summary, Pairs]:
    popularity, weighting = fallback_scores(events, meaning, choices), meaning.weighting(choices)
    weighed = events.weigh(weighting)
    history = weighed.history(weighting.has_bonus)
    return Summary(history, popularity, weighting, choices["seen"]), weighed.pairs


def _learnable(pairs: Pairs) -> Pairs:
    if pairs.weights.max(initial=0) <= 0:
        raise InputError("nothing to learn from: every event is a dislike, returned or weighs 0")
    return pairs


def _finite(model: Model) -> Model:
    arrays = (model.item_vectors, model.item_biases, model.user_vectors)
    if not all(np.isfinite(array).all() for array in arrays):
        raise InputError("the fit diverged; try a lower one", "learning_rate")
    return model


def _reported(log: Log, choices: Choices, weighting: Weighting) -> dict[str, Any]:
    settings = dict(choices)
    if log.types is not None and "seen_types" not in settings:
        settings["seen_types"] = weighting.seen_among(log.type_names)
    return {
        name: list(settings[name]) if isinstance(settings[name], tuple) else settings[name]
        for name in FitOptions.model_fields
        if name in settings
    }
