"""The one search: up and down each setting's ladder, for as long as the lists get better."""

from collections.abc import Callable

import numpy as np

from arcrec_trainer.fitting.meaning import Choices, Ladders
from arcrec_trainer.models.workers import Workers
from arcrec_trainer.validation.metrics import ByUser

Judge = Callable[[Choices], ByUser]

# A step must gain this many standard errors, so that chance seldom moves a sound first guess.
_EVIDENCE = 0.5


def climb(start: Choices, ladders: Ladders, judge: Judge) -> Choices:
    """The best choices found, one ladder after another. `judge` is asked once about each."""
    best, scores = start, judge(start)
    for name, rungs in ladders.items():
        first = _nearest(rungs, best[name])
        for onward in (rungs[first + 1 :], rungs[:first][::-1]):
            for rung in onward:
                choices = {**best, name: rung}
                if not beats(tried := judge(choices), scores):
                    break
                best, scores = choices, tried
            if _nearest(rungs, best[name]) != first:
                break
    return best


def beats(scores: ByUser, others: ByUser, evidence: float = _EVIDENCE) -> bool:
    gains = scores - others
    return bool(gains.mean() > evidence * gains.std() / np.sqrt(len(gains)))


def peak(rungs: tuple[float, ...], judge: Callable[[float], ByUser], workers: Workers) -> float:
    """The best of rungs that are cheap to judge, each with its neighbours to even out chance."""
    means = np.pad([scores.mean() for scores in workers.map(judge, rungs)], 1, mode="edge")
    return rungs[int(np.convolve(means, [1, 2, 1], mode="valid").argmax())]


def _nearest(rungs: tuple[object, ...], value: object) -> int:
    if value in rungs:
        return rungs.index(value)
    return int(np.abs(np.array(rungs, float) - np.array(value, float)).argmin())
