"""Event types become small numbers."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from arcrec_trainer.data.database import literal
from arcrec_trainer.data.faults import Fault
from arcrec_trainer.data.staging import Stage, spans

_MAX_TYPES = 255
_MAX_SPELLINGS = 1000


def read_types(stages: Sequence[Stage]) -> tuple[NDArray[np.uint8] | None, tuple[str, ...]]:
    """A code for every row of `stages`, and the sorted names; None if no row has a type."""
    spellings = [_spellings(stage) for stage in stages]
    counts: Counter[str] = Counter()
    for stage, found in zip(stages, spellings, strict=True):
        for text, rows in found:
            counts[_name(text, stage)] += rows
    if not any(counts):
        return None, ()
    names = tuple(sorted(name for name, _ in counts.most_common(_MAX_TYPES)))
    codes = {name: code for code, name in enumerate(names)}
    types = np.full(sum(map(len, stages)), _MAX_TYPES, np.uint8)
    for (stage, span), found in zip(spans(stages), spellings, strict=True):
        coded = [codes.get(_name(text, stage), _MAX_TYPES) for text, _ in found]
        if "type" not in stage.columns:
            types[span] = coded[0]
        elif found:
            texts = ", ".join(literal(text) for text, _ in found)
            code = f"{coded}[list_position([{texts}], type)]"
            stage.fill(types[span], f"coalesce({code}, {_MAX_TYPES})::UTINYINT")
        stage.reject(types[span] == _MAX_TYPES, Fault.TYPE)
    return types, names


def drop_unused_types(
    types: NDArray[np.uint8] | None, names: tuple[str, ...]
) -> tuple[NDArray[np.uint8] | None, tuple[str, ...]]:
    """Forget the types that only rejected rows had."""
    if types is None:
        return None, ()
    used = np.array([(types == code).any() for code in range(len(names))])
    kept = tuple(compress(names, used))
    if not any(kept):
        return None, ()
    new_codes = (np.cumsum(used) - 1).astype(np.uint8)
    return (types if used.all() else new_codes[types]), kept


def _spellings(stage: Stage) -> list[tuple[str, int]]:
    if "type" not in stage.columns:
        return [("", len(stage))]
    return stage.database.rows(
        f"""SELECT type, count(*) FROM {stage.name} GROUP BY type
            ORDER BY 2 DESC, 1 LIMIT {_MAX_SPELLINGS}"""
    )


def _name(text: str, stage: Stage) -> str:
    if stage.exported:
        return text.lower()
    return unicodedata.normalize("NFKC", text).strip().rstrip(".").lower()
