"""The values that requests are made of, and the error that a bad one becomes."""

from numbers import Integral
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from arcrec.errors import InputError, LimitError
from arcrec.schemas import limits


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _integer_as_text(value: Any) -> Any:
    if type(value) is not str and type(value) is not bool and isinstance(value, Integral):
        return str(value)
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


_NO_NUL = r"^[^\x00]*$"
Text = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_LENGTH, pattern=_NO_NUL)]
Title = Annotated[str, Field(max_length=limits.MAX_TITLE_LENGTH, pattern=_NO_NUL)]
Id = Annotated[Text, BeforeValidator(_integer_as_text, json_schema_input_type=Text | int)]
Ids = Annotated[tuple[Id, ...], Field(max_length=limits.MAX_LIST_LENGTH, fail_fast=True)]
ContextIds = Annotated[tuple[Id, ...], Field(max_length=limits.MAX_CONTEXT_ITEMS, fail_fast=True)]
Tags = Annotated[tuple[Text, ...], Field(max_length=limits.MAX_TAGS, fail_fast=True)]
Vector = Annotated[list[float], Field(max_length=limits.MAX_DIM, fail_fast=True)]
K = Annotated[
    int,
    Field(ge=1, le=limits.MAX_K, description="The length of the list."),
    BeforeValidator(_not_boolean),
]
Seen = Literal["exclude", "include", "only"]

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], fields: dict[str, Any] | bytes) -> Schema:
    """`fields`, a dict or JSON text, as `schema`; or an error that names the field and cause."""
    validator = schema.__pydantic_validator__
    try:
        value: Schema = (
            validator.validate_json(fields)
            if isinstance(fields, bytes)
            else validator.validate_python(fields)
        )
    except ValidationError as error:
        raise _explained(error.errors(include_url=False, include_input=False)[0]) from None
    return value


def _explained(detail: ErrorDetails) -> InputError:
    field = ".".join(str(part)[: limits.MAX_ID_LENGTH] for part in detail["loc"]) or None
    kind, context = detail["type"], detail.get("ctx", {})
    if kind == "value_error":
        cause = context["error"]
        if isinstance(cause, InputError):
            return type(cause)(cause.message, ".".join(filter(None, [field, cause.field])) or None)
        return InputError(str(cause), field)
    if kind == "too_long":
        return LimitError(f"may hold at most {context['max_length']} entries", field)
    if kind == "string_too_long" or context.get("le") == limits.MAX_K:
        return LimitError(detail["msg"], field)
    plainer = {
        "extra_forbidden": "unknown parameter",
        "tuple_type": "must be a list",
        "string_pattern_mismatch": "must not hold a NUL character",
    }
    return InputError(plainer.get(kind, detail["msg"]), field)


class _OneId(Request):
    id: Id


def as_id(value: str | int) -> str:
    """`value` as an id, or an error that says why it cannot be one."""
    if type(value) is str and 0 < len(value) <= limits.MAX_ID_LENGTH and value.isprintable():
        return value
    return validated(_OneId, {"id": value}).id
