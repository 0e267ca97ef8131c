"""The whole evaluation, from files to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from arcrec.cores import available_cores
from arcrec.defaults import Location
from arcrec.durable import replacing
from arcrec.errors import InputError
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import Source
from arcrec_trainer.data.triples import read_log_or_triples
from arcrec_trainer.evaluation.contest import Contest
from arcrec_trainer.evaluation.judging import Judge
from arcrec_trainer.evaluation.options import EvaluationOptions, variant
from arcrec_trainer.evaluation.reporting.page import render
from arcrec_trainer.evaluation.results import ModelResult, Results
from arcrec_trainer.fitting.meaning import Meaning
from arcrec_trainer.fitting.options import TAKEN_ONLY_BY, FitOptions
from arcrec_trainer.inputs import Say, mention_returns
from arcrec_trainer.models.table import ALGORITHMS
from arcrec_trainer.models.workers import working
from arcrec_trainer.options import picked, refuse_unknown
from arcrec_trainer.progress import Progress, silent
from arcrec_trainer.validation import splits

RATING_MODELS = ("ipmf", "cfee")


def evaluate(
    *sources: Source,
    test: Source | None = None,
    output: Location | None = None,
    progress: Progress = silent,
    say: Say = lambda line: None,
    **options: Any,
) -> Results:
    """Fits models on a part of the data, and measures them through indexes on the rest.

    `options` are those of `arcrec evaluate`, spelt with underscores. With `output`, that folder
    gets `results.json` and `report.html`.
    """
    started = perf_counter()
    refuse_unknown(options, ReadOptions, FitOptions, EvaluationOptions)
    own = picked(EvaluationOptions, options)
    shared = {n: v for n, v in options.items() if n in FitOptions.model_fields and n != "algorithm"}
    fitting = picked(FitOptions, {n: v for n, v in shared.items() if n not in TAKEN_ONLY_BY})
    named = _variants(own.algorithm, shared)
    if test is not None and (own.split or own.test_share):
        raise InputError("give a test file or a split, not both")
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
    every = [*sources, *([] if test is None or not sources else [test])]
    log, report, _ = read_log_or_triples(every, picked(ReadOptions, options))
    for line in report.lines():
        say(line)
    mention_returns(log, fitting, say)
    meaning = Meaning.of(log, fitting)
    models = named if own.algorithm else _variants(_suitable(log, meaning), shared)
    rounds = []
    with working(fitting.threads or available_cores()) as workers:
        for repeat in range(own.repeats):
            seed = fitting.seed + repeat
            split, held = _split(log, own, None if test is None else report.sources[-1].rows, seed)
            judge = Judge.of(split, meaning, own, seed)
            in_round = _in_round(progress, repeat, own)
            contest = Contest(split.train, judge, own, seed, workers, in_round)
            seeded = {n: m.model_copy(update={"seed": m.seed + repeat}) for n, m in models.items()}
            rounds.append(contest.run(seeded, () if repeat else own.dims))
    data = {
        "name": ", ".join(Path(source.name).name for source in report.sources),
        **report.model_dump(include={"rows", "users", "items"}),
        "split": held + f", {own.repeats} times" * (own.repeats > 1),
        "judged_users": len(judge.users),
        "hit": "a held-out item that is new to the user"
        + " and has the top rating" * meaning.rated,
    }
    results = Results(
        data=data,
        options=own.model_dump(),
        k=own.k,
        models=[ModelResult.pooled(each) for each in zip(*rounds, strict=True)],
        seconds=perf_counter() - started,
    )
    if output is not None:
        _write(results, Path(output))
    return results


def _write(results: Results, folder: Path) -> None:
    for name, text in (
        ("results.json", results.model_dump_json(indent=1)),
        ("report.html", render(results)),
    ):
        with replacing(folder / name) as draft:
            draft.write_text(text, "utf-8")


def _variants(names: Sequence[str], shared: Mapping[str, Any]) -> dict[str, FitOptions]:
    """By name, and last the popularity list."""
    models: dict[str, FitOptions] = {}
    for name, options in (variant(text, shared) for text in [*names, "popular"]):
        if models.setdefault(name, options) != options:
            raise InputError(f"two models are named {name}", "algorithm")
    return models


def _suitable(log: Log, meaning: Meaning) -> list[str]:
    rated = (
        meaning.rated and log.values is not None and np.nanmin(log.values) < np.nanmax(log.values)
    )
    return [name for name in ALGORITHMS if rated or name not in RATING_MODELS]


def _split(
    log: Log, options: EvaluationOptions, test_rows: int | None, seed: int
) -> tuple[splits.Split, str]:
    """The split, and what it holds out in words. A test file's rows are the log's last."""
    if test_rows is not None:
        held = np.arange(len(log)) >= len(log) - test_rows
        return splits.Split.holding(log, held, "random"), "the test file"
    if options.split != "time":
        share = options.test_share or 0.4
        # What is held out is not later than the rest, so no model should favour recent events.
        undated = replace(log, times=None)
        return splits.at_random(undated, share, seed), f"a random {share:.0%} of each user's items"
    if log.times is None:
        raise InputError("the data has no times: name them with --time-column", "split")
    share = options.test_share or 0.1
    return splits.by_time(log, share), f"the latest {share:.0%} of the events"


def _in_round(progress: Progress, repeat: int, options: EvaluationOptions) -> Progress:
    suffix = f" {repeat + 1}/{options.repeats}" * (options.repeats > 1)
    return lambda stage, share: progress(stage + suffix, share)
