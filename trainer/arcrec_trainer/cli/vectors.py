"""`arcrec import` and `arcrec export`."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import arcrec_trainer
from arcrec import defaults
from arcrec_trainer.cli.output import progress_bar, say, show_result
from arcrec_trainer.cli.parameters import (
    AsJson,
    Items,
    Models,
    NoActivate,
    State,
    Version,
    flag_of,
    option,
    with_options,
)
from arcrec_trainer.cli.report import show_report
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.options import IndexChoice


@with_options(Index=IndexChoice, Reading=ReadOptions)
def import_(
    item_vectors: Annotated[
        Path, option("--item-vectors", "An .npz with ids, vectors and optional biases.")
    ],
    metric: Annotated[Literal["cosine", "dot", "euclidean"], option("--metric", "The score rule.")],
    user_vectors: Annotated[
        Path | None, option("--user-vectors", "An .npz with ids and vectors.")
    ] = None,
    seen: Annotated[
        Path | None,
        option("--seen", "A log: users' seen items, and popularity.", envvar="ARCREC_SEEN_FILE"),
    ] = None,
    items: Items = None,
    models: Models = defaults.MODELS,
    no_activate: NoActivate = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Publish vectors that were fitted elsewhere."""
    with progress_bar() as progress:
        report = arcrec_trainer.import_vectors(
            item_vectors,
            user_vectors,
            metric=metric,
            seen=seen,
            items=items,
            models=models,
            activate=not no_activate,
            progress=progress,
            say=say,
            **options,
        )
    show_report(report, as_json)


def export(
    folder: Annotated[Path, typer.Argument(help="Where to write.")],
    models: Models = defaults.MODELS,
    state: State = defaults.STATE,
    version: Version = None,
    as_json: AsJson = False,
) -> None:
    """Write a version's vectors, seen items and catalogue as `import` takes them."""
    arguments = arcrec_trainer.export_vectors(folder, models=models, state=state, version=version)
    flags = [f"{flag_of(name)} {shlex.quote(text)}" for name, text in arguments.items()]
    show_result(as_json, arguments, " ".join(["arcrec import", *flags]))
