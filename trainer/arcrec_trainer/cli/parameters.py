"""Options that several commands share, and options made from the fields of a pydantic class."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from arcrec.errors import InputError

Command = Callable[..., None]


def option(flag: str, text: str | None, **settings: Any) -> Any:
    """`--some-name`, which can also be set as ARCREC_SOME_NAME."""
    variable = "ARCREC_" + flag.removeprefix("--").replace("-", "_").upper()
    return typer.Option(flag, help=text, **{"envvar": variable, **settings})


Models = Annotated[str, option("--models", "The registry of versions: a folder or s3://.")]
State = Annotated[str, option("--state", "Live state: a SQLite file, redis:// or rediss://.")]
AsJson = Annotated[bool, option("--json", "Print the result as JSON.")]
Items = Annotated[Path | None, option("--items", "A file of items: titles, tags, hidden.")]
NoActivate = Annotated[bool, option("--no-activate", "Publish without making it active.")]
Version = Annotated[str | None, option("--model-version", "Use this one, not the active one.")]
ApiKey = Annotated[str | None, option("--api-key", "Needed for /v1 when it is set.")]
Host = Annotated[str, option("--host", "The address to listen on.")]
Port = Annotated[int, option("--port", "The port to listen on.", min=0, max=65535)]


def with_options(**panels: type[BaseModel]) -> Callable[[Command], Command]:
    """Adds each class's fields as options. The command gets those that are set as `**options`."""
    fields = {
        name: (panel, field)
        for panel, schema in panels.items()
        for name, field in schema.model_fields.items()
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            unset = [name for name in fields if arguments[name] in (None, [])]
            try:
                command(**{name: value for name, value in arguments.items() if name not in unset})
            except InputError as error:
                if error.field not in fields:
                    raise
                raise type(error)(error.message, flag_of(error.field)) from None

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [*own, *_parameters(fields)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parameters(fields: dict[str, tuple[str, FieldInfo]]) -> Iterator[inspect.Parameter]:
    for name, (panel, field) in fields.items():
        forms = (field.annotation, *get_args(field.annotation))
        repeatable = any(get_origin(form) is tuple for form in forms)
        kind: Any = list[str] | None if repeatable else field.annotation
        yield inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None if repeatable else field.default,
            annotation=Annotated[
                kind, option(flag_of(name), field.description, rich_help_panel=panel)
            ],
        )
