"""Titles of items, each on one line and with single spaces."""

from collections.abc import Sequence

from arcrec_trainer.data.cells.ids import Numbering
from arcrec_trainer.data.staging import Stage

_TITLE = r"trim(regexp_replace(nfc_normalize(title), '[\pZ\s\x00]+', ' ', 'g'))"


def titles_in_rows(stage: Stage, positions: dict[str, int]) -> dict[str, str]:
    """The title in the row that `positions` gives for each item."""
    if "title" not in stage.columns:
        return {}
    cells = stage.database.rows(f"SELECT {_TITLE} FROM {stage.name}")
    return {item_id: title for item_id, at in positions.items() if (title := cells[at][0])}


def titles_in_log(stages: Sequence[Stage], items: Numbering) -> dict[str, str]:
    """Each item's commonest title, since a shop's rows also carry blanks and remarks."""
    counts = [
        f"""SELECT code, {_TITLE} AS title, rows FROM {lookup} JOIN (
            SELECT item, title, count(*) AS rows FROM {stage.name} WHERE fault = 0 GROUP BY ALL
        ) ON item = raw"""
        for stage, lookup in zip(stages, items.lookups, strict=True)
        if "title" in stage.columns
    ]
    if not counts:
        return {}
    found = stages[0].database.rows(
        f"""SELECT code, first(title ORDER BY rows DESC, title) FROM (
            SELECT code, title, sum(rows) AS rows FROM ({" UNION ALL ".join(counts)})
            WHERE code >= 0 AND title <> '' GROUP BY ALL) GROUP BY code"""
    )
    return {items.ids[code]: title for code, title in found}
