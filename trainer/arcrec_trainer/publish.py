"""Puts a bundle in the registry, and makes a version active only if it loads."""

from collections.abc import Mapping
from typing import Any

from arcrec.bundle.contents import Bundle
from arcrec.bundle.folder import write_bundle
from arcrec.recommender.loaded import load_model
from arcrec.registry import Registry
from arcrec_trainer.bundling import indexed
from arcrec_trainer.options import IndexChoice, picked
from arcrec_trainer.progress import Progress
from arcrec_trainer.report import Report


def publish(bundle: Bundle, registry: Registry, activate: bool) -> None:
    version = bundle.manifest.version
    with registry.publishing(version) as folder:
        write_bundle(bundle, folder)
    if activate:
        activate_version(registry, version)


def activate_version(registry: Registry, version: str) -> None:
    registry.activate(version, check=lambda version: load_model(registry, version))


def roll_back(registry: Registry) -> str:
    return registry.roll_back(check=lambda version: load_model(registry, version))


def reindex(
    registry: Registry, version: str, options: Mapping[str, Any], activate: bool, progress: Progress
) -> Report:
    """Publishes `version`'s model again, with the index that `options` describe."""
    old = load_model(registry, version).bundle
    index = picked(IndexChoice, options).options(reduce=old.manifest.index.reduce)
    facts = {name: value for name, value in old.manifest if name not in ("version", "created")}
    bundle = indexed(old, facts, index, progress)
    publish(bundle, registry, activate)
    return Report.of(bundle.manifest, activate)
