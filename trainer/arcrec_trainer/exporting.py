"""Writes a version as the files that `import` takes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from arcrec.arrays import Rows
from arcrec.bundle.contents import Bundle
from arcrec.defaults import Location, models_location
from arcrec.errors import InputError
from arcrec.facts import DISLIKE, ItemFacts
from arcrec.recommender.items import LiveItems
from arcrec.recommender.loaded import load_model
from arcrec.registry import Registry
from arcrec.state.store import Store
from arcrec_trainer.data.writing import Coded, write_table
from arcrec_trainer.inputs import existing_store
from arcrec_trainer.vector_files import Vectors, write_vectors

_USERS_A_BATCH = 10_000


def export_vectors(
    folder: Location,
    *,
    models: Location | None = None,
    state: Location | None = None,
    version: str | None = None,
) -> dict[str, str]:
    """Leaves out erased users. Returns the arguments that `import_vectors` needs to read it."""
    registry = Registry(models_location(models))
    loaded = load_model(registry, version or registry.active())
    bundle, model = loaded.bundle, loaded.bundle.model
    user_ids = bundle.user_ids.strings.tolist()
    with existing_store(state) as store:
        changes: dict[str, ItemFacts] = store.changes(None).items if store else {}
        user_rows = _not_erased(bundle, user_ids, store)
    item_ids = bundle.listing.ids.strings.tolist()

    files = {"item_vectors": "items.npz", "user_vectors": "users.npz", "items": "items.csv"}
    if np.diff(bundle.history.seen.offsets)[user_rows].any():
        files["seen"] = "seen.parquet"
    paths = {argument: Path(folder, name) for argument, name in files.items()}
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    items = Vectors(item_ids[: bundle.manifest.items], model.item_vectors, model.item_biases)
    write_vectors(paths["item_vectors"], items)
    users = Vectors([user_ids[row] for row in user_rows.tolist()], model.user_vectors[user_rows])
    write_vectors(paths["user_vectors"], users)
    write_table(paths["items"], [_catalogue(LiveItems(loaded, changes), item_ids)])
    if "seen" in paths:
        write_table(paths["seen"], _history(bundle, user_rows, user_ids, item_ids))
    return {"metric": model.metric, **{argument: str(path) for argument, path in paths.items()}}


def _not_erased(bundle: Bundle, user_ids: list[str], store: Store | None) -> Rows:
    erased = np.zeros(len(user_ids), np.bool_)
    if store:
        for start in range(0, len(user_ids), _USERS_A_BATCH):
            facts = store.read_users(user_ids[start : start + _USERS_A_BATCH], bundle.manifest.mark)
            erased[start : start + len(facts)] = [user.erased for user in facts]
    return np.flatnonzero(~erased).astype(np.int32)


def _catalogue(items: LiveItems, item_ids: list[str]) -> dict[str, Any]:
    titles, tags = items.details(item_ids)
    as_trained = zip(item_ids, items.bundle.listing.hidden.tolist(), strict=True)
    hidden = (items.described(i)["hidden"] if i in items.facts else flag for i, flag in as_trained)
    return {
        "item_id": item_ids,
        "title": titles,
        "tags": list(map("|".join, tags)),
        "hidden": ["true" if flag else "false" for flag in hidden],
    }


def _history(
    bundle: Bundle, user_rows: Rows, user_ids: list[str], item_ids: list[str]
) -> Iterator[dict[str, Any]]:
    types = ("", DISLIKE)
    for start in range(0, len(user_rows), _USERS_A_BATCH):
        owners = user_rows[start : start + _USERS_A_BATCH]
        for code, lists in enumerate((bundle.history.seen, bundle.history.disliked)):
            taken = lists.take(owners)
            yield {
                "user_id": Coded(np.repeat(owners, np.diff(taken.offsets)), user_ids),
                "item_id": Coded(taken.rows, item_ids),
                "type": Coded(np.full(len(taken.rows), code, np.int32), types),
            }
