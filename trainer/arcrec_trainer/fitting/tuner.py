"""The one tuner: short fits on a validation split, for any algorithm."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arcrec.arrays import Floats
from arcrec.model import Model
from arcrec_trainer.fitting.climbing import beats, climb, peak
from arcrec_trainer.fitting.holdout import FEWEST_USERS, Holdout, Questions
from arcrec_trainer.fitting.meaning import Choices, Ladders
from arcrec_trainer.fitting.popularity import popularity_term
from arcrec_trainer.fitting.shortlists import K, Shortlists
from arcrec_trainer.models.algorithm import Algorithm, Pairs, Settings
from arcrec_trainer.models.workers import Workers
from arcrec_trainer.progress import CHOOSING, Progress, silent
from arcrec_trainer.validation.metrics import ByUser, discounted_gain, lift_error

POPULARITY_WEIGHTS = (*(step / 100 for step in range(9)), 0.1, 0.12, 0.15, 0.19, 0.24, 0.3, 0.4)
REPEAT_BONUSES = (0.0, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
_CLEAR_HARM = 2.0  # standard errors


@dataclass(frozen=True)
class Trial:
    choices: Choices  # with the weight of popularity that suits this fit
    pairs: Pairs
    model: Model  # without the popularity term
    scores: ByUser


@dataclass
class Tuner:
    """Trials are judged by NDCG on the items that are new to a user: finding those is the model's
    job, and the repeat bonus, chosen afterwards, sees to the rest.
    """

    algorithm: Algorithm
    holdout: Holdout
    open_names: frozenset[str]  # the settings that are the tuner's to choose
    workers: Workers
    progress: Progress
    _best: Trial | None = None
    _trials: int = 0

    def search(self, start: Choices, ladders: Ladders) -> Trial:
        """The best trial. Its `epochs` are those for the final fit, which it may not have run."""
        hurry = self.algorithm.hurry
        most = start.get("epochs", 1)
        guess = self.algorithm.start(self.holdout.known.pairs)
        usual = guess.get("trial_epochs", guess.get("epochs", 1))  # before they are hurried
        short = max(1, min(most, round(usual / hurry**2))) if hurry > 1 else most
        climb({**start, "epochs": short}, ladders, self._judge)
        assert self._best is not None
        best = self._best
        if short == most:
            return best
        longer = self._try({**best.choices, "epochs": min(most, short * hurry)})
        if "epochs" in self.open_names and beats(best.scores, longer.scores, _CLEAR_HARM):
            return longer
        return replace(longer, choices={**longer.choices, "epochs": most})

    def choose_bonus(self, trial: Trial) -> Choices:
        """The trial's choices with the bonus that best foretells all that users take next."""
        shortlists = self._shortlists(trial.model, trial.pairs, self.holdout.every)

        def sized(choices: Choices) -> tuple[Choices, ByUser]:
            unit_bonuses = self._bonuses({**choices, "repeat_bonus": 1.0})

            def judge(size: float) -> ByUser:
                return shortlists.ndcg(
                    choices["popularity_weight"], np.float32(size) * unit_bonuses
                )

            is_open = "repeat_bonus" in self.open_names
            size = peak(REPEAT_BONUSES, judge, self.workers) if is_open else choices["repeat_bonus"]
            return {**choices, "repeat_bonus": size}, judge(size)

        ladders = {}
        if "repeat_half_life" in self.open_names:
            ladders["repeat_half_life"] = self.holdout.meaning.ladders["half_life"]
        return sized(climb(trial.choices, ladders, lambda choices: sized(choices)[1]))[0]

    def quality(self, trial: Trial, choices: Choices, fallback: Floats) -> dict[str, Any]:
        """The trial and the popularity list side by side, under the chosen rule for seen items.

        Where those are included, the repeat bonus alone puts any model far ahead. `first_time` then
        sets the two side by side again, on the items that only taste can find.
        """
        first_time = self.holdout.first_time
        quality: dict[str, Any] = {"split": self.holdout.split.kind, "trials": self._trials}
        if choices["seen"] == "exclude":
            return quality | self._beside_popularity(trial, fallback, first_time, None)
        bonuses = self._bonuses(choices)
        quality |= self._beside_popularity(trial, fallback, self.holdout.every, bonuses)
        if len(first_time) >= FEWEST_USERS:
            quality["first_time"] = self._beside_popularity(trial, fallback, first_time, None)
        return quality

    def _beside_popularity(
        self, trial: Trial, fallback: Floats, asked: Questions, bonuses: Floats | None
    ) -> dict[str, Any]:
        nothing = np.zeros((len(fallback), 1), np.float32)
        popular = Model("dot", nothing, fallback, np.zeros((trial.pairs.user_count, 1), np.float32))
        ours = self._shortlists(trial.model, trial.pairs, asked).best(
            trial.choices["popularity_weight"], bonuses
        )
        theirs = Shortlists.of(popular, fallback, self.holdout.known, asked, self.workers).best(
            0, None if bonuses is None else 0 * bonuses
        )
        return {
            "users": len(asked),
            "model": _figures(ours, asked),
            "popularity": _figures(theirs, asked),
            "lift_error": round(lift_error(_ndcg(ours, asked), _ndcg(theirs, asked)), 5),
        }

    def _judge(self, choices: Choices) -> ByUser:
        trial = self._try(choices)
        if self._best is None or beats(trial.scores, self._best.scores):
            self._best = trial
        return trial.scores

    def _try(self, choices: Choices) -> Trial:
        pairs = self.holdout.train.weigh(self.holdout.meaning.weighting(choices)).pairs
        model = self.algorithm.fit(pairs, Settings.among(choices), silent)
        asked = self.holdout.first_time
        scores = np.zeros(1)
        if len(asked) >= FEWEST_USERS:
            shortlists = self._shortlists(model, pairs, asked)
            if "popularity_weight" in self.open_names:
                choices = {
                    **choices,
                    "popularity_weight": peak(POPULARITY_WEIGHTS, shortlists.ndcg, self.workers),
                }
            scores = shortlists.ndcg(choices["popularity_weight"])
        self._trials += 1
        # Nobody knows how many are left.
        self.progress(CHOOSING, self._trials / (self._trials + 3))
        return Trial(choices, pairs, model, scores)

    def _shortlists(self, model: Model, pairs: Pairs, asked: Questions) -> Shortlists:
        return Shortlists.of(model, popularity_term(pairs), self.holdout.known, asked, self.workers)

    def _bonuses(self, choices: Choices) -> Floats:
        weighting = self.holdout.meaning.weighting(choices)
        return weighting.bonus(self.holdout.train.weigh(weighting).strengths)


def _ndcg(gains: Floats, asked: Questions) -> ByUser:
    return discounted_gain(gains) / asked.targets.ideal_gain(K)


def _figures(gains: Floats, asked: Questions) -> dict[str, float]:
    recall = np.count_nonzero(gains, axis=1) / asked.targets.counts
    return {
        f"ndcg@{K}": round(float(_ndcg(gains, asked).mean()), 5),
        f"recall@{K}": round(float(recall.mean()), 5),
    }
