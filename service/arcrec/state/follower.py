"""Each worker's copy of the item changes and erasures."""

import logging
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from arcrec.errors import UnavailableError
from arcrec.facts import Changes, Erasure, ItemFacts, Mark, UserFacts, learnt_number, user_key
from arcrec.state import snapshot
from arcrec.state.store import Store

Key = TypeVar("Key")
Value = TypeVar("Value")

logger = logging.getLogger(__name__)


class Follower:
    """Holds `items` and `erasures` as last known, for one polling thread and any readers.

    Each is replaced when its content changes and only then, so `is` tells whether it did.
    A remote store's changes are also kept in `snapshot_folder`, for a start while it is down.
    """

    def __init__(self, store: Store, snapshot_folder: Path | None = None) -> None:
        self.items: Mapping[str, ItemFacts] = MappingProxyType({})
        self.erasures: Mapping[bytes, Erasure] = MappingProxyType({})
        self.current = False  # whether the store answered the last poll
        self._store = store
        self._store_id = ""
        self._since: Mark | None = None
        self._unsaved = False
        self._save_failed = False
        self._path = None
        if snapshot_folder is not None and store.remote_name is not None:
            self._path = snapshot.path_for(snapshot_folder, store.remote_name)
            if saved := snapshot.load(self._path):
                self._apply(saved)

    def poll(self) -> bool:
        """Ask the store what is new. Returns whether `items` or `erasures` changed."""
        try:
            changes = self._store.changes(self._since)
        except UnavailableError as error:
            if self.current:
                logger.warning("%s", error)
            self.current = False
            self._since = None  # It may come back from a backup, which no number would show.
            return False
        changed = self._apply(changes)
        self._since = changes.mark
        self.current = True
        self._unsaved |= changed
        if self._unsaved and self._path is not None:
            self._save(self._path, changes.mark)
        return changed

    def is_erased(self, user_id: str, mark: Mark | None) -> bool:
        """Whether the user is known to have been erased after a bundle took its mark."""
        erasure = self.erasures.get(user_key(user_id))
        return erasure is not None and erasure.number > learnt_number(mark, self._store_id)

    def last_known(self, user_id: str, mark: Mark | None) -> UserFacts:
        """What can be said of a user while the store does not answer."""
        return UserFacts(self.is_erased(user_id, mark), events=())

    def _apply(self, changes: Changes) -> bool:
        items = _updated(self.items, changes.items, changes.complete)
        erasures = _updated(self.erasures, changes.erasures, changes.complete)
        changed = items is not self.items or erasures is not self.erasures
        self.items, self.erasures, self._store_id = items, erasures, changes.mark.store_id
        return changed

    def _save(self, path: Path, mark: Mark) -> None:
        try:
            snapshot.save(path, Changes(mark, True, dict(self.items), dict(self.erasures)))
        except OSError as error:
            if not self._save_failed:
                logger.warning("Cannot keep a local copy of item changes and erasures: %s", error)
            self._save_failed = True
        else:
            self._unsaved = self._save_failed = False


def _updated(
    known: Mapping[Key, Value], news: dict[Key, Value], complete: bool
) -> Mapping[Key, Value]:
    if complete:
        return known if known == news else MappingProxyType(news)
    if all(known.get(key) == value for key, value in news.items()):
        return known
    return MappingProxyType({**known, **news})
