"""The items as they are now: a model's, with the changes in live state laid over them."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from arcrec.arrays import Floats, Mask, Rows, frozen
from arcrec.bundle.strings import MISSING
from arcrec.context import Space
from arcrec.facts import ItemFacts
from arcrec.index.searcher import true_scores
from arcrec.recommender.loaded import LoadedModel
from arcrec.recommender.overlay import Overlay
from arcrec.schemas.answers import Json

_UNCHANGED = ItemFacts()
_KEPT_SELECTIONS = 256
_KEPT_SELECTION_ITEMS = 4_000_000  # Fewer are kept for a large catalogue, where each takes more.


class Selection:
    """The items that are not hidden and carry some tags, prepared for each kind of search."""

    def __init__(self, loaded: LoadedModel, allowed: Mask) -> None:
        learnt = loaded.bundle.manifest.items
        self.allowed = allowed
        self.subset = None if allowed[:learnt].all() else loaded.searcher.subset(allowed[:learnt])
        self.placed: Rows = (np.flatnonzero(allowed[learnt:]) + learnt).astype(np.int32)
        self._ranked = loaded.popular

    @cached_property
    def popular(self) -> Rows:
        return np.concatenate([self._ranked[self.allowed[self._ranked]], self.placed])


class LiveItems:
    """Never changes once made, so a request that holds one sees one version and one state."""

    def __init__(self, loaded: LoadedModel, facts: Mapping[str, ItemFacts]) -> None:
        self.loaded = loaded
        self.bundle = bundle = loaded.bundle
        self.facts = facts
        self.learnt = bundle.manifest.items
        self.overlay = Overlay.of(bundle, facts)
        self.space = Space.of(bundle.anchors, bundle.model.item_vectors, self.overlay.vectors)
        self.popularity = np.pad(bundle.popularity, (0, len(self.overlay.ids)), "minimum")
        self.hidden = np.pad(bundle.listing.hidden[: self.learnt], (0, len(self.overlay.ids)))
        self._retagged = np.zeros(len(self.hidden), np.bool_)
        self._tagged: dict[str, list[int]] = {}
        self._selections: dict[tuple[str, ...], Selection] = {}
        self._room = max(8, min(_KEPT_SELECTIONS, _KEPT_SELECTION_ITEMS // self.learnt))
        self._lay_over(facts)
        self.visible = Selection(loaded, ~self.hidden)

    def rows(self, item_ids: Sequence[str]) -> Rows:
        """The row of each id, or MISSING for an item without a vector."""
        rows = self.bundle.listing.ids.rows(item_ids)
        if self.overlay.ids or len(self.bundle.listing.ids) > self.learnt:
            for position, row in enumerate(rows.tolist()):
                if not 0 <= row < self.learnt:
                    rows[position] = self.overlay.rows.get(item_ids[position], MISSING)
        return rows

    def ids(self, rows: Rows) -> list[str]:
        strings = self.bundle.listing.ids.strings
        if not self.overlay.ids:
            return strings.take(rows)
        item_ids = strings.take(np.minimum(rows, self.learnt - 1))
        for position, row in enumerate(rows.tolist()):
            if row >= self.learnt:
                item_ids[position] = self.overlay.ids[row - self.learnt]
        return item_ids

    def vector(self, row: int) -> Floats:
        own = row < self.learnt
        vectors = self.bundle.model.item_vectors if own else self.overlay.vectors
        return np.array(vectors[row if own else row - self.learnt])

    def scores(self, query: Floats, rows: Rows, biased: bool = True) -> Floats:
        """True scores of ascending `rows`."""
        if not len(rows) or rows[-1] < self.learnt:
            return self.loaded.searcher.score(query, rows, biased)
        overlay, split = self.overlay, rows.searchsorted(self.learnt)
        biases = overlay.biases if biased else frozen(np.zeros_like(overlay.biases))
        placed = true_scores(
            self.bundle.model.metric, overlay.vectors, biases, query, rows[split:] - self.learnt
        )
        return (
            np.concatenate([self.scores(query, rows[:split], biased), placed]) if split else placed
        )

    def selection(self, tags: tuple[str, ...]) -> Selection:
        if not tags:
            return self.visible
        selection = self._selections.pop(tags, None)
        if selection is None:
            selection = Selection(self.loaded, self.carrying(tags) & ~self.hidden)
            for least_recent in list(self._selections)[: -self._room]:
                self._selections.pop(least_recent, None)
        self._selections[tags] = selection
        return selection

    def selection_cost(self, tags: tuple[str, ...]) -> float:
        """Roughly how many microseconds `selection` will take."""
        return 0 if tags in self._selections else 0.01 * len(self.hidden) * len(tags)

    def carrying(self, tags: tuple[str, ...]) -> Mask:
        """By row: whether the item has every one of `tags`."""
        every = np.ones(len(self.hidden), np.bool_)
        for tag in set(tags):
            rows = self.bundle.listing.items_with(tag)
            has = np.zeros_like(every)
            has[rows[rows < self.learnt]] = True
            has &= ~self._retagged
            has[self._tagged.get(tag, [])] = True
            every &= has
        return every

    def knows(self, item_id: str) -> bool:
        return item_id in self.facts or self.bundle.listing.ids.row(item_id) != MISSING

    def details(self, item_ids: Sequence[str]) -> tuple[list[str | None], list[list[str]]]:
        """Each item's title, and each item's tags."""
        listing, names = self.bundle.listing, self.loaded.tag_names
        rows = listing.ids.rows(item_ids)
        listed = listing.titles.take(np.maximum(rows, 0))
        offsets, tag_rows = listing.tags.offsets.data, listing.tags.rows.data
        titles, tags = [], []
        for item_id, row, title in zip(item_ids, rows.tolist(), listed, strict=True):
            changed = self.facts.get(item_id, _UNCHANGED)
            if changed.title is not None or row == MISSING:
                title = changed.title or ""
            titles.append(title or None)
            if changed.tags is not None or row == MISSING:
                tags.append(list(changed.tags or ()))
            else:
                tags.append([names[tag] for tag in tag_rows[offsets[row] : offsets[row + 1]]])
        return titles, tags

    def described(self, item_id: str) -> Json:
        """The fields of `schemas.answers.Item`."""
        listing = self.bundle.listing
        row, hidden = listing.ids.row(item_id), self.facts.get(item_id, _UNCHANGED).hidden
        (title,), (tags,) = self.details([item_id])
        return {
            "id": item_id,
            "title": title,
            "tags": tags,
            "hidden": bool(row != MISSING and listing.hidden[row]) if hidden is None else hidden,
            "recommendable": 0 <= row < self.learnt or item_id in self.overlay.rows,
        }

    def _lay_over(self, facts: Mapping[str, ItemFacts]) -> None:
        for (item_id, item), row in zip(
            facts.items(), self.rows(list(facts)).tolist(), strict=True
        ):
            if row == MISSING:
                continue
            hidden, tags = item.hidden, item.tags
            if row >= self.learnt:
                described = self.described(item_id)
                hidden, tags = described["hidden"], described["tags"]
            if hidden is not None:
                self.hidden[row] = hidden
            if tags is not None:
                self._retagged[row] = True
                for tag in tags:
                    self._tagged.setdefault(tag, []).append(row)
