"""Each worker's figures at one moment, and how the workers of a server share them."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from arcrec.api.monitoring.recall import RecallSampler
from arcrec.api.monitoring.tally import Tally
from arcrec.api.swapping import LiveModel
from arcrec.errors import UnavailableError


class Reading(BaseModel):
    taken: float
    requests: list[tuple[tuple[str, str, int], list[float]]]
    answers: list[tuple[tuple[str, bool], int]]
    recall: tuple[int, int]  # found, wanted
    failed_loads: int
    state_answers: bool
    registry_answers: bool
    version: str | None = None
    created: float = 0.0


def reading(tally: Tally, recall: RecallSampler, model: LiveModel, state_answers: bool) -> Reading:
    taken = Reading(
        taken=time.time(),
        requests=list(tally.requests.copy().items()),
        answers=list(tally.answers.copy().items()),
        recall=(recall.found, recall.wanted),
        failed_loads=model.failed_loads,
        state_answers=state_answers,
        registry_answers=model.registry_answers,
    )
    with suppress(UnavailableError):
        manifest = model.items().bundle.manifest
        taken.version, taken.created = manifest.version, manifest.created.timestamp()
    return taken


class Exchange:
    """A file a worker. A dead worker's stays, so that the server's counters never fall."""

    def __init__(self, folder: str | None) -> None:
        self._path = Path(folder, f"{os.getpid()}-{secrets.token_hex(4)}.json") if folder else None

    def leave(self, own: Reading) -> None:
        if self._path:
            draft = self._path.with_suffix(f".{secrets.token_hex(4)}")
            try:
                draft.write_text(own.model_dump_json())
                draft.replace(self._path)
            except OSError:  # A full disk costs fresh metrics, nothing more.
                draft.unlink(missing_ok=True)

    def collect(self, own: Reading) -> list[Reading]:
        """Every worker's. Ours is left first, so that the next scrape of another sees no less."""
        self.leave(own)
        paths = set(self._path.parent.glob("*.json")) - {self._path} if self._path else set()
        return [own, *(Reading.model_validate_json(path.read_bytes()) for path in paths)]
