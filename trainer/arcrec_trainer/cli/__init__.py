"""The `arcrec` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import os
import sys

import typer

from arcrec.errors import ArcrecError, GateError, InputError
from arcrec_trainer.cli import demo, evaluate, events, models, recommend, serve, train, vectors
from arcrec_trainer.cli.output import say

app = typer.Typer(
    help="Turns an event log into a top-k recommendation service.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Their dump of local variables could show a key.
)
app.command()(demo.demo)
app.command()(train.train)
app.command()(serve.serve)
app.command()(recommend.recommend)
app.command()(evaluate.evaluate)
app.command("import")(vectors.import_)
app.command()(vectors.export)
app.add_typer(models.app, name="models")
app.add_typer(events.app, name="events")


def main() -> None:
    # Importing numba makes many objects that live to the end. Scanning them over and over,
    # and again at exit, would take a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except BrokenPipeError:  # As in `arcrec recommend --all | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ArcrecError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 3 if isinstance(error, GateError) else 1)
