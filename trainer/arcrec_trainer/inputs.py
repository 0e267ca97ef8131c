"""Reads all that one run is given: logs, an item file and live state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arcrec.defaults import Location, state_location
from arcrec.errors import InputError
from arcrec.facts import Mark
from arcrec.registry import Registry
from arcrec.state.opening import open_existing
from arcrec.state.store import Store
from arcrec_trainer.data.catalogue import Catalogue, read_catalogue
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.names import plain_name
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.data.reading import Source
from arcrec_trainer.data.report import SourceReport
from arcrec_trainer.data.triples import read_log_or_triples
from arcrec_trainer.fitting.meaning import count_returns
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.live.joining import join

Say = Callable[[str], None]
"""Takes one line for the user."""

_NO_ROWS = np.empty(0, np.int32)


@dataclass(frozen=True)
class Inputs:
    log: Log
    catalogue: Catalogue
    mark: Mark | None
    report: dict[str, Any]


@contextmanager
def existing_store(state: Location | None) -> Iterator[Store | None]:
    store = open_existing(state_location(state))
    try:
        yield store
    finally:
        if store:
            store.close()


def read_items(
    items: Source | None, options: ReadOptions, say: Say
) -> tuple[Catalogue, dict[str, Any] | None]:
    """The item file, and its report as JSON."""
    if items is None:
        return Catalogue(), None
    catalogue, report = read_catalogue(items, options)
    for line in report.lines():
        say(line)
    return catalogue, report.model_dump(mode="json")


def read_inputs(
    sources: Sequence[Source],
    items: Source | None,
    options: ReadOptions,
    live: tuple[Registry, Store | None],
    say: Say,
) -> Inputs:
    catalogue, items_report = read_items(items, options, say)
    log, reports = Log([], [], _NO_ROWS, _NO_ROWS), []
    if sources:
        log, files, in_log = read_log_or_triples(sources, options)
        catalogue = replace(catalogue, titles={**in_log.titles, **catalogue.titles})
        reports = list(files.sources)
        if items is None:
            _check_title_column(options.title_column, reports)
        for line in files.lines():
            say(line)
    joined = join(log, reports, *live)
    log = joined.log
    counts = {
        "live_events": (joined.live_events, "events from live state"),
        "counted_once": (joined.counted_once, "events were in two sources and count once"),
        "erased_rows": (joined.erased_rows, "rows of erased users left out"),
    }
    for count, meaning in counts.values():
        if count:
            say(f"{count:,} {meaning}")
    if not len(log):
        raise InputError("no event to learn from: give a log file, or send the server events")
    if items is not None:
        _compare(log.item_ids, catalogue, say)
    report = {
        "rows": len(log),
        "users": len(log.user_ids),
        "items": len(log.item_ids),
        **{name: count for name, (count, _) in counts.items()},
        "sources": [source.model_dump(mode="json") for source in reports],
        "item_file": items_report,
    }
    return Inputs(log, catalogue, joined.mark, report)


def mention_returns(log: Log, options: FitOptions, say: Say) -> None:
    if returns := count_returns(log, options):
        rows = (
            "1 row is a return, and is"
            if returns == 1
            else f"{returns:,} rows are returns, and are"
        )
        say(f"{rows} taken off the same user's purchases of the item")


def _check_title_column(wanted: str | None, reports: Sequence[SourceReport]) -> None:
    """Reading a log lets a title column pass that it lacks, since an item file may have it."""
    found = [
        plain_name(report.columns.get("title", "")) for report in reports if not report.exported
    ]
    if wanted and found and plain_name(wanted) not in ("none", *found):
        raise InputError(f"--title-column: no log has a column named {wanted!r}")


def _compare(item_ids: Sequence[str], catalogue: Catalogue, say: Say) -> None:
    shared = len(set(catalogue.item_ids).intersection(item_ids))
    if not shared:
        raise InputError(
            f"the item file names none of the log's items (it has {catalogue.item_ids[0]!r}, the "
            f"log {item_ids[0]!r}): name its id column with --items-id-column"
        )
    if missing := len(item_ids) - shared:
        say(f"{missing:,} of the log's items are not in the item file")
    if idle := len(catalogue.item_ids) - shared:
        say(f"{idle:,} items have no events, and are recommended only if placed with `like`")
