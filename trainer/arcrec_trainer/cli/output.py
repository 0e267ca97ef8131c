"""Results go to stdout and progress to stderr. Text from users' files stays text."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import orjson

from arcrec_trainer.progress import Progress


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a title cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def show(line: str) -> None:
    print(printable(line), flush=True)


def show_result(as_json: bool, fields: Mapping[str, Any], line: str) -> None:
    if as_json:
        print(orjson.dumps(fields).decode())
    else:
        show(line)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal. In a log, one line as each stage begins."""
    begun: dict[str, Any] = {}
    if not sys.stderr.isatty():

        def announce(stage: str, share: float) -> None:
            if stage not in begun:
                begun[stage] = True
                say(f"{stage}...")

        yield announce
        return

    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        def advance(stage: str, share: float) -> None:
            if stage not in begun:
                begun[stage] = bar.add_task(stage, total=1)
            bar.update(begun[stage], completed=share)

        yield advance
