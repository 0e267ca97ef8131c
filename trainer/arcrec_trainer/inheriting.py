"""What a new model takes over from the active one: its hidden items and its vectors' space."""

from dataclasses import replace

import numpy as np

from arcrec.arrays import Floats, Rows
from arcrec.bundle.contents import Bundle
from arcrec.bundle.listing import Listing
from arcrec.errors import InputError
from arcrec.model import Model
from arcrec.recommender.loaded import load_model
from arcrec.registry import Registry
from arcrec_trainer.bundling import listed
from arcrec_trainer.inputs import Inputs, Say


def inherit(
    model: Model, inputs: Inputs, has_item_file: bool, registry: Registry, say: Say
) -> tuple[Model, Listing]:
    """`model` as it is to be published, and its listing."""
    active, catalogue = _active_bundle(registry, say), inputs.catalogue
    if active and not has_item_file and (hidden := _hidden_ids(active.listing)):
        say(f"{len(hidden):,} items stay hidden, as the last item file had them")
        catalogue = replace(catalogue, hidden=hidden, item_ids=sorted(hidden))
    listing = listed(inputs.log.item_ids, catalogue)
    if active and active.model.dim == model.dim:
        model = _aligned(model, listing, active)
    return model, listing


def rotate_onto(model: Model, item_rows: Rows, previous_vectors: Floats) -> Model:
    """`model` under the orthogonal map that takes its `item_rows` nearest to `previous_vectors`.

    This is the orthogonal Procrustes problem. No score changes, under any of the three rules.
    """
    if not len(item_rows):
        return model
    left, _, right = np.linalg.svd(
        (model.item_vectors[item_rows].T @ previous_vectors).astype(np.float64)
    )
    rotation = (left @ right).astype(np.float32)
    return replace(
        model,
        item_vectors=model.item_vectors @ rotation,
        user_vectors=model.user_vectors @ rotation,
    )


def _active_bundle(registry: Registry, say: Say) -> Bundle | None:
    try:
        version = registry.pointer().active
        return load_model(registry, version).bundle if version else None
    except InputError as error:  # This run may be meant to replace a damaged version.
        say(f"neither hidden items nor the vectors' space can be kept from the last model: {error}")
        return None


def _hidden_ids(listing: Listing) -> set[str]:
    return set(listing.ids.strings.take(np.flatnonzero(listing.hidden).astype(np.int32)))


def _aligned(model: Model, listing: Listing, active: Bundle) -> Model:
    """`model` turned onto the active model's space, so that a caller's kept vector still works."""
    previous = active.listing.ids.rows(listing.ids.strings.tolist()[: len(model.item_vectors)])
    shared = np.flatnonzero((previous >= 0) & (previous < active.manifest.items)).astype(np.int32)
    vectors = active.model.item_vectors[previous[shared]]
    if np.array_equal(vectors, model.item_vectors[shared]):
        return model  # Rounding would otherwise change what the same seed and data gave.
    return rotate_onto(model, shared, vectors)
