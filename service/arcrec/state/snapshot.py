"""A local file with a remote store's item changes and erasures, as last seen."""

import logging
from hashlib import blake2b
from pathlib import Path
from typing import Any

import orjson

from arcrec.durable import replacing
from arcrec.facts import Changes, Erasure, ItemFacts, Mark

FORMAT = 1

logger = logging.getLogger(__name__)


def path_for(folder: Path, remote_name: str) -> Path:
    return folder / f"state-{blake2b(remote_name.encode(), digest_size=8).hexdigest()}.json"


def save(path: Path, changes: Changes) -> None:
    """Replace the file in one step. Only its owner can read it."""
    content = {
        "format": FORMAT,
        "mark": tuple(changes.mark),
        "items": changes.items,
        "erasures": {key.hex(): tuple(erasure) for key, erasure in changes.erasures.items()},
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_bytes(orjson.dumps(content))


def load(path: Path) -> Changes | None:
    """None if the file is missing or unusable: the store itself has the truth."""
    try:
        return _decode(orjson.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        logger.warning("Ignoring %s: %s", path, error)
        return None


def _decode(content: dict[str, Any]) -> Changes:
    if content["format"] > FORMAT:
        raise ValueError("a newer arcrec wrote it")
    return Changes(
        Mark(*content["mark"]),
        complete=True,
        items={
            item_id: ItemFacts.from_lists(**fields) for item_id, fields in content["items"].items()
        },
        erasures={bytes.fromhex(key): Erasure(*pair) for key, pair in content["erasures"].items()},
    )
