"""SQL that finds the headers which joined files leave among their rows."""

import re
from collections.abc import Mapping, Sequence

from arcrec_trainer.data.database import literal

PADDING = " \t\xa0\ufeff"  # Files that were joined keep their byte-order marks.


def is_header_sql(header: Sequence[str], columns: Mapping[str, int], required: int) -> str:
    """Whether a row's first two roles hold names from `header`, in any order.

    Where only one role is `required`, its own name is enough.
    """
    first, *others = columns
    tests = []
    if others:
        tests.append(f"{_named(first, header)} AND {_named(others[0], header)}")
    if required == 1:
        tests.append(_named(first, [header[columns[first]]]))
    return " OR ".join(f"({test})" for test in tests)


def is_renamed_sql(header: Sequence[str], role: str, position: int) -> str:
    """Whether a header row calls the column of `role` something else than `header` does."""
    return f"""trim("{role}", '{PADDING}') <> '' AND NOT {_named(role, [header[position]])}"""


def _named(role: str, names: Sequence[str]) -> str:
    either = "|".join(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", name) for name in names if name)
    pattern = f"(?i)[{PADDING}]*(?:{either})[{PADDING}]*"
    return f"""regexp_full_match("{role}", {literal(pattern)})""" if either else "false"
