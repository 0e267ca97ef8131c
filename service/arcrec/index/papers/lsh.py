"""T hash tables, each keyed by b hash values.

A bucket's key is its table's salt plus the sum of each value times a random 64-bit weight. So one
layout serves signs and integers, and changing one value is one addition. All tables' keys lie in
one sorted list, and a directory on their leading bits says where to look.
"""

from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from arcrec.arrays import Floats, NamedArrays
from arcrec.errors import BundleError, InputError
from arcrec.index.papers.budgeted import BucketIndex, sphere_points
from arcrec.index.papers.checks import finite, rows_below, starts_of
from arcrec.index.papers.hashes import Hashes
from arcrec.index.papers.probing import Probes, Tables, look_up
from arcrec.index.protocol import Job, Settings, stored
from arcrec.lanes import whole_lanes


class LshSettings(Settings):
    tables: int = Field(16, ge=1, le=256)
    bits: int | None = Field(None, ge=1, le=32, description="Hash values in a key")
    width: float = Field(0, ge=0, le=1e6, description="0 for SRP; else L2, in median distances")

    def sized_for(self, items: int, dim: int) -> Settings:
        if self.tables * items >= 2**31:
            raise InputError(f"{self.tables} tables are too many for {items} items", "parameters")
        if 0 < self.width < 1e-6:
            raise InputError("width: must be 0, or at least 1e-6", "parameters")
        return self.model_copy(update={"bits": self.bits or max(1, items.bit_length() - 3)})


class Lsh(BucketIndex):
    """Effort 0 reads one bucket a table; more goes on to the likeliest others (multi-probe)."""

    settings_type: ClassVar[type[Settings]] = LshSettings

    @staticmethod
    def build(points: Floats, settings: LshSettings, job: Job) -> NamedArrays:
        tables, bits = settings.tables, settings.bits or 1
        hashes = Hashes.draw(points, tables * bits, settings.width, job.seed)
        random = np.random.default_rng([job.seed, 1])
        weights = random.integers(2**64, size=(tables, bits + 1), dtype=np.uint64)
        keys = np.empty((tables, len(points)), np.uint64)
        for table, own in enumerate(weights):
            codes = hashes.codes(points, slice(table * bits, (table + 1) * bits))
            keys[table] = codes.view(np.uint64) @ own[:bits] + own[bits]
        order = np.argsort(keys, axis=None, kind="stable")
        distinct, starts = np.unique(keys.ravel()[order], return_index=True)
        leading = len(distinct).bit_length()
        directory = np.searchsorted(distinct >> 64 - leading, np.arange(2**leading + 1, dtype="u8"))
        padding = (0, whole_lanes(tables * bits) - tables * bits)
        return sphere_points(points) | {
            "hash_planes": np.pad(hashes.planes, ((0, 0), padding)),
            "hash_shifts": np.pad(hashes.shifts, padding),
            "hash_weights": weights,
            "bucket_directory": directory.astype(np.int32),
            "bucket_keys": distinct,
            "bucket_starts": np.append(starts, len(order)).astype(np.int32),
            "bucket_rows": (order % len(points)).astype(np.int32),
        }

    def __init__(self, arrays: NamedArrays, settings: LshSettings, items: int, dim: int) -> None:
        tables, bits = settings.tables, settings.bits or 1
        keys = stored(arrays, "bucket_keys", np.uint64, (None,))
        if len(keys) == 0:
            raise BundleError("the index has no buckets")
        leading = len(keys).bit_length()
        layout = Tables(
            finite(arrays, "hash_planes", (dim, whole_lanes(tables * bits))),
            finite(arrays, "hash_shifts", (whole_lanes(tables * bits),)),
            stored(arrays, "hash_weights", np.uint64, (tables, bits + 1)),
            starts_of(arrays, "bucket_directory", (2**leading + 1,), len(keys)),
            keys,
            starts_of(arrays, "bucket_starts", (len(keys) + 1,), tables * items),
            rows_below(arrays, "bucket_rows", (tables * items,), items),
            64 - leading,
            settings.width > 0,
        )
        super().__init__(arrays, (items, dim), layout, look_up, partial(Probes.with_room, layout))
