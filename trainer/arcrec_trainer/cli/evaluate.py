"""`arcrec evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import arcrec_trainer
from arcrec_trainer.cli.output import progress_bar, say, show_result
from arcrec_trainer.cli.parameters import AsJson, option, with_options
from arcrec_trainer.data.options import ReadOptions
from arcrec_trainer.evaluation.options import EvaluationOptions
from arcrec_trainer.fitting.options import FitOptions


# Of two options with one name, the later stands: here `--algorithm` can be repeated.
@with_options(Fitting=FitOptions, Reading=ReadOptions, Evaluation=EvaluationOptions)
def evaluate(
    files: Annotated[list[Path], typer.Argument(help="Logs, ratings or triples.")],
    test: Annotated[Path | None, option("--test", "Judge by this file, with no split.")] = None,
    output: Annotated[
        Path, option("--output", "The folder for results.json and report.html.")
    ] = Path("evaluation"),
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Compare models and indexes on held-out data: accuracy, speed-up and plots."""
    from arcrec_trainer.evaluation.reporting.tables import summary

    with progress_bar() as progress:
        results = arcrec_trainer.evaluate(
            *files, test=test, output=output, progress=progress, say=say, **options
        )
    show_result(as_json, results.model_dump(mode="json"), summary(results))
    say(f"The report is {output / 'report.html'}")
