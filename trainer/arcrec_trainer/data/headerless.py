"""The roles of columns that have no names, going by their order and their cells."""

import re
from collections.abc import Sequence

from arcrec.errors import InputError
from arcrec_trainer.data.formats.table import Table
from arcrec_trainer.data.schema import Schema

# A value is whole or in steps of a half, which no column of prices is for long.
_CONTENTS = {
    "time": re.compile(r"\d{9,19}(\.\d+)?|\d{1,4}[-/. ]\w+[-/. ]\d{2,4}.*|\w{3,9} \d+, \d{4}.*"),
    "value": re.compile(r"-?\d{1,7}([.,][05]0*)?"),
    "type": re.compile(r"[^\W\d][\w -]*"),
}


def choose_by_content(
    table: Table, schema: Schema, placed: dict[str, int], off: set[str]
) -> dict[str, int]:
    """Ids come first, as do an item's title and tags. A log's other cells tell what they are."""
    chosen = dict(placed)
    free = [at for at in range(table.width) if at not in placed.values()]
    contents = {at: _content([row[at] for row in table.sample]) for at in free}
    free = [at for at in free if contents[at] != "empty"]
    for role in schema.required if schema.is_log else schema.usual_names:
        if role not in chosen and role != "hidden" and free:
            chosen[role] = free.pop(0)
            if role not in off:
                _check_place(table, schema, role, chosen[role])
    undecided = [role for role in _CONTENTS if role not in placed and role not in off]
    for at in free if schema.is_log else ():
        role = contents[at]
        if role in undecided and role not in chosen:
            chosen[role] = at
        elif role in undecided or ("value" in undecided and role == "other"):
            raise _unclear(table, at, schema.option("value" if role == "other" else role))
    return chosen


def _check_place(table: Table, schema: Schema, role: str, position: int) -> None:
    """Refuse a role that a column got by its place alone, if its cells speak against it."""
    cells = [row[position] for row in table.sample]
    if schema.is_log and _content(cells) == "time" and re.search(r"\d:\d\d", cells[0]):
        raise _unclear(table, position, "--user-column and --item-column")
    if role in ("title", "tags") and not any(map(str.isalpha, "".join(cells))):
        raise _unclear(table, position, schema.option(role))


def _content(cells: Sequence[str]) -> str:
    filled = [cell for cell in cells if cell]
    if not filled:
        return "empty"
    for role, pattern in _CONTENTS.items():
        misfits = sum(not pattern.fullmatch(cell) for cell in filled)
        is_varied = role == "type" and len(set(filled)) > 20
        if misfits <= (len(filled) > 2) + len(filled) // 20 and not is_varied:
            return role
    return "other"


def _unclear(table: Table, position: int, options: str) -> InputError:
    return InputError(
        f"{table.name} has no header, and column {position + 1} ({table.sample[0][position]!r}) "
        f"could be several things. Give a position, or 'none', with {options}."
    )
