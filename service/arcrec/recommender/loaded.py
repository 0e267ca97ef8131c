"""One version, ready to search."""

from functools import cache, cached_property
from pathlib import Path

import numpy as np

from arcrec.arrays import Rows, frozen
from arcrec.bundle.contents import Bundle
from arcrec.bundle.folder import read_bundle
from arcrec.context import live_weighting
from arcrec.errors import BundleError
from arcrec.index.searcher import Searcher
from arcrec.recommender.titles import TitleSieve
from arcrec.registry import Registry


class LoadedModel:
    """A bundle with what is derived from it alone, and so outlives changes to live state."""

    def __init__(self, bundle: Bundle) -> None:
        manifest = bundle.manifest
        self.bundle = bundle
        self.version = manifest.version
        self.mark = manifest.mark
        self.default_seen = manifest.default_seen
        self.searcher = Searcher(bundle.model, manifest.index, bundle.index)
        self.search_cost = cache(self.searcher.cost)  # by k, which is bounded
        self.weighting = live_weighting(manifest.weighting, manifest.context.half_life)
        self.popular: Rows = frozen(np.argsort(-bundle.popularity, kind="stable").astype(np.int32))

    @cached_property
    def tag_names(self) -> list[str]:
        return self.bundle.listing.tag_names.strings.tolist()

    @cached_property
    def title_sieve(self) -> TitleSieve:
        return TitleSieve(self.bundle.listing.titles)


def load_model(registry: Registry, version: str) -> LoadedModel:
    def read(folder: Path) -> LoadedModel:
        loaded = LoadedModel(read_bundle(folder))
        if loaded.version != version:
            raise BundleError(f"its folder holds version {loaded.version}")
        return loaded

    try:
        return registry.load(version, read)
    except BundleError as error:
        raise BundleError(f"version {version} is refused: {error}") from None
