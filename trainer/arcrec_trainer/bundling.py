"""From a model to a bundle in memory: its listing, its index and its manifest."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcrec.arrays import Times
from arcrec.bundle.contents import Bundle, Learnt
from arcrec.bundle.listing import Listing
from arcrec.bundle.manifest import Manifest
from arcrec.context import Space
from arcrec.index.building.build import build_index
from arcrec.index.options import IndexOptions
from arcrec_trainer.anchoring.queries import context_queries
from arcrec_trainer.data.catalogue import Catalogue
from arcrec_trainer.data.log import Log
from arcrec_trainer.progress import Progress


def listed(item_ids: Sequence[str], catalogue: Catalogue) -> Listing:
    """The model's items, then the rest of the catalogue, which `like` can place later."""
    every = list(dict.fromkeys([*item_ids, *catalogue.item_ids]))
    return Listing.of(every, catalogue.titles, catalogue.tags, catalogue.hidden)


def last_times(log: Log) -> Times:
    """By user, the time of their newest event."""
    times = np.zeros(len(log.user_ids))
    if log.times is not None:
        np.fmax.at(times, log.user_rows, log.times)
    return np.minimum(times, time.time())  # A stray future date would make live events look old.


def indexed(
    learnt: Learnt, facts: Mapping[str, Any], options: IndexOptions, progress: Progress
) -> Bundle:
    """`facts` are the manifest's fields that no array tells."""
    model, seen = learnt.model, learnt.history.seen
    space = Space.of(learnt.anchors, model.item_vectors)
    queries = context_queries(space, facts["context"], seen, options.seed)
    info, index = build_index(model, seen, options, queries, progress)
    sizes = {"dim": model.dim, "users": len(model.user_vectors), "items": len(model.item_vectors)}
    manifest = Manifest(**{**facts, **sizes, "metric": model.metric, "index": info})
    return Bundle(**{**vars(learnt), "manifest": manifest, "index": index})
