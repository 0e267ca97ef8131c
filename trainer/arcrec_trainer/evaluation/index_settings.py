"""The settings at which each of the papers' indexes is measured."""

from collections.abc import Iterator
from typing import NamedTuple

from arcrec.index.options import Parameters

TABLES = 10
# The IBPR paper's values, and where marked one at which lists of several lengths are measured.
BITS, TYPICAL_BITS = (4, 6, 8, 12, 16), 8
BUDGETS, TYPICAL_BUDGET = (50, 150, 300, 500, 1000, 2000), 500
RESOLUTIONS, TYPICAL_RESOLUTION = (50, 100, 150, 300, 500, 750), 150
LEAF_SIZES = (256, 128, 64, 32, 16, 8)  # at least, which sets the PCA-tree's depths


class Setting(NamedTuple):
    family: str
    name: str
    parameters: Parameters
    typical: bool = False
    most_scanned: int = 0  # by a tree
    effort: int = 0  # 0 is the plain lookup


def settings_of(index: str, items: int) -> list[Setting]:
    """From the slowest to the fastest, for a catalogue of that many items."""
    if index == "lsh":
        return [
            Setting(index, f"b={bits}", {"tables": TABLES, "bits": bits}, bits == TYPICAL_BITS)
            for bits in BITS
        ]
    if index == "kd-tree":
        return [
            Setting(index, f"c={c}", {}, c == TYPICAL_BUDGET, most_scanned=c, effort=c)
            for c in reversed(BUDGETS)
        ]
    if index == "inverted":
        return [
            Setting(index, f"d={d}", {"resolution": d}, d == TYPICAL_RESOLUTION)
            for d in RESOLUTIONS
        ]
    return list(_pca_settings(items))


def _pca_settings(items: int) -> Iterator[Setting]:
    depths = sorted({max(items // size, 2).bit_length() - 1 for size in LEAF_SIZES})
    for depth in depths:
        typical, scanned = depth == depths[len(depths) // 2], (depth + 1) * ((items >> depth) + 1)
        yield Setting("pca-tree", f"depth={depth}", {"depth": depth}, typical, scanned)
    # Without boosting one leaf is scanned, so it takes a shallower tree to do the same work.
    for depth in sorted({max(depth - 2, 1) for depth in depths}):
        parameters: Parameters = {"depth": depth, "boosting": 0}
        scanned = (items >> depth) + 1
        yield Setting("pca-tree, no boosting", f"depth={depth}", parameters, False, scanned)
