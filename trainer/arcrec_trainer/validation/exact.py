"""An exact search of a model that has no index yet."""

from arcrec.index.building.arranging import in_one_run
from arcrec.index.options import IndexInfo
from arcrec.index.searcher import Searcher
from arcrec.model import Model

_EXACT = IndexInfo(kind="exact", parameters={}, reduce=True, target_recall=1, measured_recall=1)


def exact_searcher(model: Model) -> Searcher:
    """For a few thousand queries, which do not repay the clustering of the served `exact`."""
    return Searcher(model, _EXACT, in_one_run(model))
