"""What a run of `train` or `import` says about itself."""

from typing import Any, Self

from pydantic import BaseModel

from arcrec.bundle.manifest import Manifest
from arcrec.index.options import IndexInfo
from arcrec.model import ContextConstants


class Report(BaseModel):
    version: str
    active: bool
    algorithm: str
    metric: str
    dim: int
    users: int
    items: int
    default_seen: str
    data: dict[str, Any]
    settings: dict[str, Any]  # by the name of the option that overrides each
    quality: dict[str, Any]
    context: ContextConstants
    index: IndexInfo
    seconds: dict[str, float] = {}  # by stage

    @classmethod
    def of(cls, manifest: Manifest, active: bool, seconds: dict[str, float] | None = None) -> Self:
        return cls(**dict(manifest), active=active, seconds=seconds or {})
