"""Which column plays which role."""

from collections.abc import Sequence
from dataclasses import replace

from arcrec.errors import InputError
from arcrec_trainer.data.formats.table import Table
from arcrec_trainer.data.headerless import choose_by_content
from arcrec_trainer.data.names import plain_name
from arcrec_trainer.data.schema import Schema


def choose_columns(tables: Sequence[Table], schema: Schema) -> list[dict[str, int]]:
    """Each table's position of each role. An option holds for the tables that it can mean."""
    foreign = [table for table in tables if not is_exported(table, schema)]
    for role, wanted in schema.wanted.items():
        if wanted and foreign and not _switched_off(wanted):
            _check_wanted(role, wanted, foreign, schema)
    some_unnamed = any(table.header is None for table in tables)
    return [_choose(table, schema, some_unnamed) for table in tables]


def is_exported(table: Table, schema: Schema) -> bool:
    return schema.is_log and table.header == schema.exported_names


def label(table: Table, position: int) -> str:
    return (table.header and table.header[position]) or f"column {position + 1}"


def _switched_off(wanted: str | None) -> bool:
    return wanted is not None and wanted.lower() == "none"


def _check_wanted(role: str, wanted: str, tables: Sequence[Table], schema: Schema) -> None:
    if role == "title" and schema.is_log:
        return  # The option may be meant for the item file.
    for table in tables:
        by_name = plain_name(wanted) in map(plain_name, table.header or ())
        if by_name or (wanted.isdecimal() and 1 <= int(wanted) <= table.width):
            return
    raise InputError(f"{schema.option(role)}: there is no column {wanted!r}. {_listed(tables[0])}")


def _choose(table: Table, schema: Schema, some_unnamed: bool) -> dict[str, int]:
    if table.header and is_exported(table, schema):
        return replace(schema, wanted={}).named(table.header)
    off = {role for role, wanted in schema.wanted.items() if _switched_off(wanted)}
    placed = {
        role: int(wanted) - 1
        for role, wanted in schema.wanted.items()
        if wanted and wanted.isdecimal() and 1 <= int(wanted) <= table.width
        if table.header is None or not (some_unnamed or wanted in table.header)
    }
    if table.header is None:
        chosen = choose_by_content(table, schema, placed, off)
    else:
        header = ["" if at in placed.values() else name for at, name in enumerate(table.header)]
        chosen = schema.named(header) | placed
    chosen = {role: chosen[role] for role in schema.usual_names if role in chosen.keys() - off}
    _check_chosen(table, schema, chosen)
    return chosen


def _check_chosen(table: Table, schema: Schema, chosen: dict[str, int]) -> None:
    if len(table.nested) == table.width:
        raise InputError(
            f"{_listed(table)} These hold lists or objects: save the data as flat records, "
            "such as with pandas' to_json(orient='records')."
        )
    for role, at in chosen.items():
        if at in table.nested and role in schema.wanted and role != "tags":
            raise InputError(
                f"{table.name}: {label(table, at)} holds lists or objects, and not one value a "
                f"row. Flatten it, or pick another column with {schema.option(role)}."
            )
    for role in schema.required:
        if role not in chosen:
            fix = f" Name it with {schema.option(role)}." if role in schema.wanted else ""
            if table.delimited and table.width == 1:
                fix = f" Name the separator with {schema.prefix}separator."
            raise InputError(f"cannot tell which is the {role} column. {_listed(table)}{fix}")
    positions = [at for role, at in chosen.items() if role != "title"]
    for at in positions:
        if positions.count(at) > 1:
            options = " and ".join(schema.option(role) for role in chosen if chosen[role] == at)
            raise InputError(f"{table.name}: {options} both name {label(table, at)}")


def _listed(table: Table) -> str:
    if table.header is None:
        return f"{table.name} has no header and {table.width} column(s), counted from 1."
    return f"{table.name} has {', '.join(repr(name[:60]) for name in table.header[:40])}."
