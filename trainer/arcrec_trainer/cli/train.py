"""`arcrec train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import arcrec_trainer
from arcrec import defaults
from arcrec.errors import GateError
from arcrec_trainer.cli.output import progress_bar, say, show_result
from arcrec_trainer.cli.parameters import (
    AsJson,
    Items,
    Models,
    NoActivate,
    State,
    option,
    with_options,
)
from arcrec_trainer.cli.report import show_report
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.fitting.options import FitOptions
from arcrec_trainer.options import IndexChoice


@with_options(Index=IndexChoice, Reading=ReadOptions, Fitting=FitOptions)
def train(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Logs of events or ratings.", show_default=False)
    ] = None,
    items: Items = None,
    models: Models = defaults.MODELS,
    state: State = defaults.STATE,
    no_activate: NoActivate = False,
    force: Annotated[bool, option("--force", "Activate even if the gate objects.")] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Fit a model on logs and the server's events, tune an index, publish and activate."""
    try:
        with progress_bar() as progress:
            report = arcrec_trainer.train(
                *files or [],
                items=items,
                models=models,
                state=state,
                activate=not no_activate,
                force=force,
                progress=progress,
                say=say,
                **options,
            )
    except GateError as refusal:
        if as_json:
            fields = {"version": refusal.version, "active": False, "gate": refusal.objections}
            show_result(as_json, fields, "")
        raise
    show_report(report, as_json)
