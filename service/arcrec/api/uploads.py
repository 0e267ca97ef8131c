"""Takes a bundle from elsewhere into the registry."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arcrec.bundle.contents import Bundle
from arcrec.bundle.folder import read_bundle, write_bundle
from arcrec.bundle.manifest import MANIFEST_FILE, Manifest
from arcrec.errors import BundleError, ConflictError
from arcrec.index.building.build import build_index
from arcrec.index.options import IndexOptions
from arcrec.recommender.loaded import LoadedModel
from arcrec.registry import Registry

logger = logging.getLogger("arcrec")


def admit(registry: Registry, draft: Path) -> str:
    """Checks and publishes an unpacked upload, unless it is there already. Returns its version."""
    bundle = read_bundle(draft)
    manifest = bundle.manifest
    if strays := {path.name for path in draft.iterdir()} - {MANIFEST_FILE, *manifest.checksums}:
        raise BundleError(f"the manifest does not list {min(strays)}")
    if manifest.version not in registry.versions():
        with suppress(FileExistsError):  # The same upload, to another worker.
            _publish(registry, bundle, draft)
    if _apart_from_index(registry.manifest(manifest.version)) != _apart_from_index(manifest):
        raise ConflictError(f"the registry has another model as version {manifest.version}")
    return manifest.version


def _publish(registry: Registry, bundle: Bundle, draft: Path) -> None:
    version = bundle.manifest.version
    if bundle.manifest.index.kind.startswith("faiss"):
        # FAISS trusts the files that it reads, and a checksum sent with one proves nothing.
        logger.info("building the index of version %s afresh", version)
        rebuilt = _with_own_index(bundle)
        with registry.publishing(version) as folder:
            write_bundle(rebuilt, folder)
    else:
        LoadedModel(bundle)  # Checks the index.
        registry.storage.publish(draft, version)


def _with_own_index(bundle: Bundle) -> Bundle:
    old = bundle.manifest.index
    if not 0 < old.target_recall <= 1:
        raise BundleError(f"the index's target recall is {old.target_recall}")
    options = IndexOptions(
        kind=old.kind,
        recall=old.target_recall,
        parameters=old.parameters,
        reduce=old.reduce,
        threads=1,
    )
    info, index = build_index(bundle.model, bundle.history.seen, options)
    return replace(bundle, manifest=bundle.manifest.model_copy(update={"index": info}), index=index)


def _apart_from_index(manifest: Manifest) -> tuple[str, dict[str, str]]:
    checksums = {
        n: digest for n, digest in manifest.checksums.items() if not n.startswith("index.")
    }
    return manifest.model_dump_json(exclude={"index", "checksums"}), checksums
