"""`arcrec models`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from arcrec.defaults import MODELS
from arcrec_trainer.cli.output import progress_bar, show_result
from arcrec_trainer.cli.parameters import AsJson, Models, NoActivate, option, with_options
from arcrec_trainer.cli.report import show_report, summary_line
from arcrec_trainer.options import IndexChoice

if TYPE_CHECKING:
    from arcrec.registry import Registry

app = typer.Typer(
    help="List, activate, roll back, reindex, prune and push versions.", no_args_is_help=True
)

Version = Annotated[str | None, typer.Argument(help="The active one if not given.")]


@app.command("list")
def list_(models: Models = MODELS, as_json: AsJson = False) -> None:
    """List the versions, newest first, with their quality. A star marks the active one."""
    summary = _registry(models).summary()
    text = "\n".join(map(summary_line, summary.models)) or f"no version in {models}"
    show_result(as_json, summary.model_dump(mode="json"), text)


@app.command()
def show(version: Version = None, models: Models = MODELS, as_json: AsJson = False) -> None:
    """Show a version's settings, quality and index."""
    from arcrec_trainer.report import Report

    registry = _registry(models)
    manifest = registry.manifest(version or registry.active())
    show_report(Report.of(manifest, manifest.version == registry.pointer().active), as_json)


@app.command()
def activate(version: str, models: Models = MODELS, as_json: AsJson = False) -> None:
    """Check a version and make it active. Servers follow by themselves."""
    from arcrec_trainer.publish import activate_version

    activate_version(_registry(models), version)
    show_result(as_json, {"version": version}, f"{version} is active")


@app.command()
def rollback(models: Models = MODELS, as_json: AsJson = False) -> None:
    """Return to the version that was active before this one."""
    from arcrec_trainer.publish import roll_back

    version = roll_back(_registry(models))
    show_result(as_json, {"version": version}, f"{version} is active")


@app.command()
@with_options(Index=IndexChoice)
def reindex(
    version: Version = None,
    models: Models = MODELS,
    no_activate: NoActivate = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Publish the same model with another index, as a new version."""
    from arcrec_trainer.publish import reindex as reindex_version

    registry = _registry(models)
    with progress_bar() as progress:
        report = reindex_version(
            registry, version or registry.active(), options, not no_activate, progress
        )
    show_report(report, as_json)


@app.command()
def prune(
    keep: Annotated[int, option("--keep", "How many of the newest to keep.", min=0)] = 5,
    models: Models = MODELS,
    as_json: AsJson = False,
) -> None:
    """Remove old versions, but never the active one or the one that a rollback needs."""
    removed = _registry(models).prune(keep)
    text = (
        "\n".join(f"removed {version}" for version in removed) or f"nothing to remove from {models}"
    )
    show_result(as_json, {"removed": removed}, text)


@app.command()
def push(
    url: Annotated[str, option("--url", "The server to send it to.")],
    admin_key: Annotated[str, option("--admin-key", "That server's admin key.")],
    version: Version = None,
    models: Models = MODELS,
    no_activate: NoActivate = False,
    as_json: AsJson = False,
) -> None:
    """Upload a version to a server that does not share this registry, and make it active there."""
    from arcrec.client import Client

    registry = _registry(models)
    folder = registry.bundle_folder(version or registry.active())
    with Client(url, admin_key) as client:
        pushed = client.push(folder, activate=not no_activate)
    standing = "active" if pushed.active else "published, but not active,"
    show_result(as_json, pushed.model_dump(), f"{pushed.version} is {standing} on the server")


def _registry(models: str) -> "Registry":
    from arcrec.registry import Registry

    return Registry(models)
