"""Builds an index for a model, and tunes it to a recall."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from arcrec.arrays import Floats, NamedArrays, RowLists
from arcrec.cores import available_cores
from arcrec.index.building.arranging import in_cells, in_one_run
from arcrec.index.building.samples import Samples, draw_samples
from arcrec.index.building.tuning import Trial, tune
from arcrec.index.kinds import PROPOSERS, Efforts, IvfSettings, numbers_of, parse_parameters
from arcrec.index.options import IndexInfo, IndexOptions, Kind, Parameters
from arcrec.index.protocol import Job, Settings
from arcrec.index.reduction import reduce_items
from arcrec.index.scanning.scan import EXHAUSTIVE, SHORT_LIST
from arcrec.index.scanning.scoring import NO_ROWS
from arcrec.index.searcher import Searcher
from arcrec.model import Model

SMALL_CATALOGUE = 128 << 10  # items · dim up to which a scan of everything is as quick as cells
WORTHWHILE_SHARE = 0.6  # of the codes; a search that scans more is quicker without cells

Built = tuple[IndexInfo, NamedArrays]


def build_index(
    model: Model,
    seen: RowLists,
    options: IndexOptions,
    extra_queries: Floats | None = None,
    progress: Callable[[str, float], None] = lambda stage, share: None,
) -> Built:
    """The same index for the same seed. `extra_queries` are a sample of those made by context."""
    (built,) = build_for_recalls(model, seen, options, [options.recall], extra_queries, progress)
    return built


def build_for_recalls(
    model: Model,
    seen: RowLists,
    options: IndexOptions,
    recalls: Sequence[float],
    extra_queries: Floats | None = None,
    progress: Callable[[str, float], None] = lambda stage, share: None,
) -> list[Built]:
    """What `build_index` gives at each of `recalls`. It builds once, and only tunes again."""
    settings, efforts = parse_parameters(options.kind, options.parameters)
    progress("Building the index", 0)
    plain = _info("exact", {}, options), in_one_run(model)
    if options.kind in ("exact", "auto") and model.item_vectors.size <= SMALL_CATALOGUE:
        progress("Building the index", 1)
        return [_aimed_at(plain, recall) for recall in recalls]
    samples = draw_samples(model, seen, extra_queries, options.seed)
    job = Job(options.seed, options.threads or available_cores())
    with ThreadPoolExecutor(job.threads) as pool:
        builder = _Builder(model, options, samples, job, pool, plain)
        if options.kind in PROPOSERS:
            built = builder.proposer(settings)
        else:
            built = builder.cells(settings if isinstance(settings, IvfSettings) else IvfSettings())
        progress("Building the index", 1)
        finished = []
        for recall in recalls:
            if options.kind == "exact" or (options.kind == "auto" and recall == 1):
                one = builder.exact(built[1])
            else:
                progress("Tuning the index", 0)
                one = builder.tuned(built, efforts, recall)
                progress("Tuning the index", 1)
            futile = options.kind == "auto" and one[0].scanned_share > WORTHWHILE_SHARE
            finished.append(_aimed_at(plain if futile else one, recall))
    return finished


def _aimed_at(built: Built, recall: float) -> Built:
    return built[0].model_copy(update={"target_recall": recall}), built[1]


@dataclass(frozen=True)
class _Builder:
    model: Model
    options: IndexOptions
    samples: Samples
    job: Job
    pool: ThreadPoolExecutor
    plain: Built  # an exact index without cells

    def proposer(self, settings: Settings) -> Built:
        kind, arrays, points = self.options.kind, self.plain[1], self.model.item_vectors
        if self.options.reduce:
            points, added = reduce_items(self.model, arrays["centre"], self.samples.tuning.queries)
            arrays = arrays | added
        settings = settings.sized_for(*points.shape)
        arrays = arrays | PROPOSERS[kind].build(points, settings, self.job)
        return _info(kind, numbers_of(settings), self.options), arrays

    def cells(self, settings: IvfSettings) -> Built:
        cells = settings.cells_for(len(self.model.item_vectors))
        answers = NO_ROWS
        if self.options.kind != "exact":
            searcher = Searcher(self.model, *self.plain)
            trial = Trial(searcher, self.pool, *self.samples.shaping, k=2 * SHORT_LIST)
            answers = trial.answers(EXHAUSTIVE)[0]
        queries = self.samples.tuning.queries
        arrays = in_cells(self.model, queries, answers[answers >= 0], cells, self.job)
        return _info("ivf", {"cells": cells}, self.options), arrays

    def exact(self, arrays: NamedArrays) -> Built:
        """Keeps the cells in `arrays` if they let an exact search skip enough."""
        info = self.plain[0]
        share = self._scanned_share(Searcher(self.model, info, arrays), EXHAUSTIVE)
        if share > WORTHWHILE_SHARE:
            return self.plain
        return info.model_copy(update={"scanned_share": share}), arrays

    def tuned(self, built: Built, given: Efforts, recall: float) -> Built:
        info, arrays = built
        searcher = Searcher(self.model, info, arrays)
        trial = partial(Trial, searcher, self.pool)
        efforts = tune(self.model, trial, self.samples, given, recall)
        effort = EXHAUSTIVE if efforts.effort is None else efforts.effort
        measured = {
            "parameters": info.parameters | numbers_of(efforts),
            "measured_recall": float(trial(*self.samples.checking).recalls(effort).mean()),
            "scanned_share": 1.0 if searcher.proposals else self._scanned_share(searcher, effort),
        }
        return info.model_copy(update=measured), arrays

    def _scanned_share(self, searcher: Searcher, effort: float) -> float:
        """Counted, not timed, so that the same seed always leads to the same choice."""
        queries, excluded = self.samples.checking.first(64)
        before = searcher.blocks_scanned
        searcher.search_many(queries, SHORT_LIST, excluded, effort=effort)
        everything = len(queries) * len(self.plain[1]["rows"])
        return min(1.0, (searcher.blocks_scanned - before) / everything)


def _info(kind: Kind, parameters: Parameters, options: IndexOptions) -> IndexInfo:
    return IndexInfo(
        kind=kind,
        parameters=parameters,
        reduce=options.reduce,
        target_recall=options.recall,
        measured_recall=1.0,
    )
