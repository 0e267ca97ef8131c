"""One log from the user's files and the events that the server took."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcrec.arrays import Mask, Rows
from arcrec.facts import Mark
from arcrec.registry import Registry
from arcrec.state.store import Store
from arcrec_trainer.data.compacting import compacted
from arcrec_trainer.data.log import Log
from arcrec_trainer.data.report import SourceReport
from arcrec_trainer.live.archive import Owned
from arcrec_trainer.live.events import all_events
from arcrec_trainer.live.owners import Owners
from arcrec_trainer.live.repeats import repeated

# A shop's export may give the day only, and in its own time zone.
_SAME_EVENT_SECONDS = 38 * 3600.0
_SAME_EXPORTED_EVENT_SECONDS = 1e-3
_SALES = {"", "bought", "buy", "order", "purchase", "purchased", "sale", "transaction"}
_MOST_TYPES = 256


@dataclass(frozen=True)
class Joined:
    log: Log
    mark: Mark | None
    live_events: int
    counted_once: int
    erased_rows: int


def join(
    log: Log, sources: Sequence[SourceReport], registry: Registry, store: Store | None
) -> Joined:
    """`log`, whose rows came from `sources`, with live events added and erased users taken out."""
    mark = store.mark() if store else None
    read = log
    log, kept = Owners(store).of_log(log) if store else (log, np.ones(len(log), np.bool_))
    reassigned = log is not read
    from_files, erased = len(log), len(log) - int(kept.sum())
    log = _extended(log, all_events(registry, store, mark))
    kept = np.pad(kept, (0, len(log) - from_files), constant_values=True)
    sizes = [*(source.rows for source in sources), len(log) - from_files]
    own = [*(source.exported for source in sources), True]
    _drop_repeats(log, kept, sizes, own)
    counted_once = len(log) - int(kept.sum()) - erased
    # Compacted, so that no erased id reaches a bundle.
    return Joined(
        log if kept.all() and not reassigned else compacted(log.take(kept)),
        mark,
        sizes[-1],
        counted_once,
        erased,
    )


def _drop_repeats(log: Log, kept: Mask, sizes: list[int], own: list[bool]) -> None:
    """Our exports may overlap the store and each other, and the shop's files may overlap all."""
    ours = [source for source, size in enumerate(sizes) if size and own[source]]
    if not ours:
        return
    source_of = np.repeat(np.arange(len(sizes), dtype=np.uint16), sizes)
    is_ours, types = np.repeat(own, sizes), np.arange(len(log.type_names))
    for source in ours[1:]:
        earlier, later = kept & is_ours & (source_of < source), kept & (source_of == source)
        kept[repeated(log, earlier, later, types, _SAME_EXPORTED_EVENT_SECONDS)] = False
    # The shop may say `order`, or nothing, where its application says `purchase`.
    sales = [code for code, name in enumerate(log.type_names) if name in _SALES]
    kinds = np.where(np.isin(types, sales), sales[0] if sales else 0, types)
    kept[repeated(log, kept & ~is_ours, kept & is_ours, kinds, _SAME_EVENT_SECONDS)] = False


def _extended(log: Log, events: Iterable[Owned]) -> Log:
    user_rows, item_rows, types = array("i"), array("i"), array("B")
    values, times = array("f"), array("d")
    users: dict[str, int] = {}
    items: dict[str, int] = {}
    names = {name: code for code, name in enumerate(log.type_names or ("",))}
    for user_id, event in events:
        user_rows.append(users.setdefault(user_id, len(users)))
        item_rows.append(items.setdefault(event.item_id, len(items)))
        # Past the limit, a new type is one of which nothing is known, as it is to a server.
        name = event.type or ""
        name = name if name in names or len(names) < _MOST_TYPES - 1 else ""
        types.append(names.setdefault(name, len(names)))
        values.append(nan if event.value is None else event.value)
        times.append(event.timestamp)
    if not users:
        return log

    def joined(column: NDArray[Any] | None, filler: float, added: "array[Any]") -> NDArray[Any]:
        first = np.full(len(log), filler, added.typecode) if column is None else column
        return np.concatenate([first, added])

    user_ids, user_places = _united(log.user_ids, users)
    item_ids, item_places = _united(log.item_ids, items)
    valued = log.values is not None or not np.isnan(values).all()
    typed = any(names)
    return replace(
        log,
        user_ids=user_ids,
        item_ids=item_ids,
        user_rows=np.concatenate([log.user_rows, user_places[user_rows]]),
        item_rows=np.concatenate([log.item_rows, item_places[item_rows]]),
        values=joined(log.values, nan, values) if valued else None,
        times=joined(log.times, nan, times),
        types=joined(log.types, 0, types) if typed else None,
        type_names=tuple(names) if typed else (),
    )


def _united(ids: Sequence[str], others: dict[str, int]) -> tuple[list[str], Rows]:
    """`ids` followed by the new ones of `others`, and where in that each of `others` is."""
    places = np.full(len(others), -1, np.int32)
    for row, known in enumerate(ids):
        if known in others:
            places[others[known]] = row
    new = [other for other, place in zip(others, places.tolist(), strict=True) if place < 0]
    places[places < 0] = len(ids) + np.arange(len(new))
    return [*ids, *new], places
