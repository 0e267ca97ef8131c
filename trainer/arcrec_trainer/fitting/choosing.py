"""Settles every setting of a fit: as given, else as validation prefers, else by a first guess."""

from dataclasses import dataclass, field
from typing import Any

from arcrec.cores import available_cores
from arcrec.model import Model
from arcrec.weighting import Weighting
from arcrec_trainer.data.log import Log
from arcrec_trainer.fitting.holdout import FEWEST_USERS, Holdout
from arcrec_trainer.fitting.meaning import Choices, Ladders, Meaning
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.fitting.popularity import choose_fallback, fallback_scores, with_popularity
from arcrec_trainer.fitting.tuner import Tuner
from arcrec_trainer.models.algorithm import Algorithm
from arcrec_trainer.models.workers import working
from arcrec_trainer.progress import Progress
from arcrec_trainer.sampling import tuning_sample

_WEIGHTS = ("half_life", "type_weights", "value_weights")  # tuned first, in this order
_FIRST_BONUS = 1.0


@dataclass(frozen=True)
class Validation:
    """The tuner's best trial. Both logs have the rows of `model`."""

    model: Model
    train: Log
    test: Log
    weighting: Weighting


@dataclass(frozen=True)
class Chosen:
    choices: Choices
    quality: dict[str, Any] = field(default_factory=dict)
    validation: Validation | None = None


def choose_without_trials(sample: Log, meaning: Meaning, options: FitOptions) -> Choices:
    """What is given, over the first reading of the log, with the fallback's half-life settled."""
    choices = {**meaning.start, **options.model_dump(exclude_none=True)}
    if meaning.days and options.fallback_half_life is None:
        return choose_fallback(sample, meaning, choices)
    return choices


def choose(
    log: Log,
    meaning: Meaning,
    algorithm: Algorithm,
    options: FitOptions,
    guess: Choices,
    progress: Progress,
) -> Chosen:
    """`guess` is the algorithm's `start` for the whole of `log`."""
    given = options.model_dump(exclude_none=True)
    sample = tuning_sample(log, options.seed)
    untried = choose_without_trials(sample, meaning, options)
    choices = {"threads": available_cores(), "popularity_weight": 0.0, **untried, **guess, **given}
    ladders = {name: meaning.ladders.get(name, ()) for name in _WEIGHTS if name not in guess}
    ladders |= algorithm.ladders
    ladders = {name: rungs for name, rungs in ladders.items() if rungs and name not in given}
    open_names = {*ladders, *algorithm.judged} - set(given)
    may_come_back = options.seen is None and meaning.repeats and not meaning.rated
    bonus = _first_bonus(meaning)
    open_bonus = set(bonus) - set(given)
    if not (open_names or may_come_back or (options.seen == "include" and open_bonus)):
        return Chosen({"seen": "exclude", **choices})

    holdout = Holdout.of(sample, meaning, options.seed)
    choices.setdefault("seen", "include" if holdout.comes_back else "exclude")
    asked = holdout.first_time
    if choices["seen"] == "include":
        choices, open_names, asked = bonus | choices, open_names | open_bonus, holdout.every
    if not open_names or len(asked) < FEWEST_USERS:
        return Chosen(choices)
    with working(choices["threads"]) as workers:
        tuner = Tuner(algorithm, holdout, frozenset(open_names), workers, progress)
        return _tuned(tuner, choices, ladders if len(holdout.first_time) >= FEWEST_USERS else {})


def _first_bonus(meaning: Meaning) -> dict[str, float]:
    if not meaning.days:
        return {"repeat_bonus": _FIRST_BONUS}
    return {"repeat_bonus": _FIRST_BONUS, "repeat_half_life": meaning.start["fallback_half_life"]}


def _tuned(tuner: Tuner, start: Choices, ladders: Ladders) -> Chosen:
    holdout, trial = tuner.holdout, tuner.search(start, ladders)
    choices = tuner.choose_bonus(trial) if start["seen"] == "include" else trial.choices
    fallback = fallback_scores(holdout.train, holdout.meaning, choices)
    quality = tuner.quality(trial, choices, fallback)
    model = with_popularity(trial.model, trial.pairs, choices["popularity_weight"])
    split, weighting = holdout.split, holdout.meaning.weighting(choices)
    return Chosen(choices, quality, Validation(model, split.train, split.test, weighting))
