"""Every model fitted and measured on one split."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from time import thread_time

from arcrec.model import Model
from arcrec_trainer.data.log import Log
from arcrec_trainer.evaluation import hashing
from arcrec_trainer.evaluation.judging import Judge
from arcrec_trainer.evaluation.options import EvaluationOptions
from arcrec_trainer.evaluation.results import Measures, ModelResult
from arcrec_trainer.evaluation.sweeps import Sweep
from arcrec_trainer.fitting.fit import prepare
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.models.workers import Workers
from arcrec_trainer.progress import FITTING, Progress
from arcrec_trainer.validation.exact import exact_searcher

# The IBPR paper indexes these as they are. So does `bpr`, by its definition.
UNREDUCED = ("bpr", "ipmf", "cfee", "coe")


@dataclass(frozen=True)
class _Fit:
    model: Model  # narrowed to the judge's users and items
    options: FitOptions  # as tuned
    settings: dict[str, object]
    measures: Measures


@dataclass(frozen=True)
class Contest:
    """Fits run side by side, on one thread each, so a seed gives one result. Timings run alone."""

    train: Log
    judge: Judge
    options: EvaluationOptions
    seed: int
    workers: Workers
    progress: Progress

    def run(self, models: Mapping[str, FitOptions], dims: Iterable[int]) -> list[ModelResult]:
        fits = self._fit_all(FITTING, models.values())
        results: list[ModelResult] = []
        for name, fit in zip(models, fits, strict=True):
            self.progress("Measuring", len(results) / len(fits))
            results.append(self._measured(name, models[name].algorithm, fit))
        self.progress("Measuring", 1)
        learnt = [
            (r, fit) for r, fit in zip(results, fits, strict=True) if r.algorithm != "popular"
        ]
        cases = [(result, fit, dim) for dim in dims for result, fit in learnt]
        resized = (fit.options.model_copy(update={"dim": dim}) for _, fit, dim in cases)
        for (result, _, dim), fit in zip(cases, self._fit_all("Dimensions", resized), strict=True):
            lists, _ = exact_searcher(fit.model).search_many(
                fit.model.user_vectors, self.options.k, self.judge.excluded
            )
            result.by_dim[dim] = self.judge.accuracy(lists) | self.judge.rated.by_score(fit.model)
        return results

    def _fit_all(self, stage: str, models: Iterable[FitOptions]) -> list[_Fit]:
        """`bpr` and `bpr-plus` are one fit."""
        wanted = [
            options.model_copy(update={"algorithm": options.algorithm.removesuffix("-plus")})
            for options in models
        ]
        fits: dict[FitOptions, _Fit] = {}
        distinct = list(dict.fromkeys(wanted))

        def run(options: FitOptions) -> None:
            self.progress(stage, len(fits) / len(distinct))
            fits[options] = self._fit(options)
            self.progress(stage, len(fits) / len(distinct))

        self.workers.map(run, distinct)
        return [fits[options] for options in wanted]

    def _fit(self, options: FitOptions) -> _Fit:
        started = thread_time()
        options = options.model_copy(update={"threads": 1, "seen": "exclude"})
        fitted = prepare(self.train, options)()
        measures = {
            "trials": fitted.quality.get("trials", 0),
            "fit_seconds": thread_time() - started,
        }
        tuned = FitOptions(**{**options.model_dump(), **fitted.settings})
        shown = {
            n: v for n, v in fitted.settings.items() if n not in ("algorithm", "threads", "seen")
        }
        return _Fit(self.judge.narrowed(fitted.model), tuned, shown, measures)

    def _measured(self, name: str, algorithm: str, fit: _Fit) -> ModelResult:
        reduce = algorithm not in UNREDUCED
        judge, rated = self.judge, self.judge.rated
        sweep = Sweep(fit.model, judge.excluded, reduce, judge.accuracy, self.options.k, self.seed)
        points, measures = [sweep.exact()], fit.measures | rated.by_score(fit.model)
        if algorithm != "popular":
            points += [
                point
                for index in dict.fromkeys(self.options.index)
                for point in sweep.points(index)
            ]
            measures |= hashing.norms(fit.model, sweep.best[0], reduce, self.seed)
            measures |= rated.by_hamming_distance(fit.model, reduce, self.seed)
        return ModelResult(
            name=name,
            algorithm=algorithm,
            settings=[fit.settings],
            points=points,
            measures=measures,
        )
