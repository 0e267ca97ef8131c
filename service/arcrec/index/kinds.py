"""The table of indexes, and the parameters that each accepts."""

from collections import ChainMap

from pydantic import Field, ValidationError

from arcrec.errors import InputError
from arcrec.index.faiss_indexes import FaissHnsw, FaissIvf, FaissLsh
from arcrec.index.options import Parameters
from arcrec.index.papers import PAPER_INDEXES
from arcrec.index.protocol import Index, Settings
from arcrec.lanes import whole_lanes

# `exact` and `ivf` are not here: they are the compiled scan, which every bundle carries.
PROPOSERS: ChainMap[str, type[Index]] = ChainMap(
    {"faiss-ivf": FaissIvf, "faiss-lsh": FaissLsh, "faiss-hnsw": FaissHnsw}, PAPER_INDEXES
)


class IvfSettings(Settings):
    cells: int | None = Field(None, ge=1)

    def cells_for(self, items: int) -> int:
        usual = whole_lanes(max(1, min(round(3 * items**0.5), items // 32)))
        return min(self.cells or usual, items)


class Efforts(Settings):
    """How hard each sort of search tries. Where there is no effort, it scans exactly."""

    effort: float | None = Field(None, ge=0, le=1e9, description="Lists of up to 10")
    wide_effort: float | None = Field(None, ge=0, le=1e9, description="Longer or filtered lists")
    similar_effort: float | None = Field(None, ge=0, le=1e9, description="Lists without the bias")


def numbers_of(settings: Settings) -> Parameters:
    return settings.model_dump(exclude_none=True)


def parse_parameters(kind: str, parameters: Parameters) -> tuple[Settings, Efforts]:
    """Splits `parameters` into the index's own and its efforts."""
    own = PROPOSERS[kind].settings_type if kind in PROPOSERS else Settings
    own = IvfSettings if kind == "ivf" else own
    valid = [] if own is Settings else [*own.model_fields, *Efforts.model_fields]
    choices = f"{kind} takes {', '.join(valid) or 'none'}"
    if unknown := sorted(set(parameters) - set(valid)):
        raise InputError(f"there is no parameter {unknown[0]}; {choices}", "parameters")
    efforts = {name: value for name, value in parameters.items() if name in Efforts.model_fields}
    others = {name: value for name, value in parameters.items() if name not in efforts}
    try:
        return own.model_validate(others), Efforts.model_validate(efforts)
    except ValidationError as error:
        first = error.errors()[0]
        culprit = "".join(f"{name}: " for name in first["loc"])
        raise InputError(f"{culprit}{first['msg']}; {choices}", "parameters") from error
