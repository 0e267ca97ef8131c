"""A source's chosen columns, read once into DuckDB, and the account of its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arcrec.errors import InputError
from arcrec_trainer.data.columns import choose_columns, is_exported, label
from arcrec_trainer.data.database import Database
from arcrec_trainer.data.faults import REASONS, Fault
from arcrec_trainer.data.formats.sources import Source, explained, open_table
from arcrec_trainer.data.formats.table import Locate, Table
from arcrec_trainer.data.formulas import unguarded_sql
from arcrec_trainer.data.headers import is_header_sql, is_renamed_sql
from arcrec_trainer.data.report import LeftOut, SourceReport
from arcrec_trainer.data.schema import Schema

MISSING = r"('', 'na', 'n/a', 'nan', 'nat', 'null', 'none', '\n', '-')"  # in lower case, for SQL

_LINES_SHOWN = 5
_CHARACTERS_SHOWN = 60
_PROSE = ("title", "tags")
_EXACT_BELOW = {"FLOAT": 2**24, "DOUBLE": 2**53}
_TOTALS = r"(?i)\s*(grand )?(totals?|sum):?\s*"
_CAUSES = {Fault.VALUE: "value", Fault.TIME: "time", Fault.ZONE: "time", Fault.TYPE: "type"}
_MISSHAPEN = (Fault.MALFORMED, Fault.TOO_MANY_FIELDS, Fault.TOO_FEW_FIELDS)

Faults = NDArray[np.uint8]


@dataclass
class Stage:
    """The DuckDB table `name` has a column a role, and its `rowid` is a row's position."""

    database: Database
    name: str
    table: Table
    columns: dict[str, int]
    schema: Schema
    locate: Locate
    faults: Faults  # one a row; 0 where it is kept
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.faults)

    @property
    def exported(self) -> bool:
        return is_exported(self.table, self.schema)

    def label(self, role: str) -> str:
        return label(self.table, self.columns[role])

    def reject(self, rows: NDArray[np.bool_], fault: Fault) -> None:
        self.faults[rows & (self.faults == 0)] = fault

    def fill(self, output: NDArray[Any], expression: str) -> None:
        """Evaluate SQL that is never NULL on every row."""
        for start, arrays in self.database.slices(self.name, f"{expression} AS cell"):
            output[start : start + len(arrays["cell"])] = arrays["cell"]

    def error(self, role: str, condition: str, problem: str) -> InputError:
        """Names the line and the cell of the first row that meets the SQL `condition`."""
        [(position, cell)] = self.database.rows(
            f'SELECT rowid, "{role}" FROM {self.name} WHERE {condition} ORDER BY rowid LIMIT 1'
        )
        [line] = self.locate([position])
        if isinstance(cell, str) and len(cell) > _CHARACTERS_SHOWN:
            cell = cell[:_CHARACTERS_SHOWN] + "..."
        return InputError(
            f"{self.table.name}, line {line}: {cell!r} in {self.label(role)} {problem}"
        )

    def refuse(self, role: str, condition: str, problem: str) -> None:
        """Raises `error` if any row meets `condition`."""
        if self.database.rows(f"FROM {self.name} WHERE {condition} LIMIT 1"):
            raise self.error(role, condition, problem)

    def report(self) -> SourceReport:
        """Raises InputError if the rows that are left cannot stand for the source."""
        used = self.columns.values()
        unused = [label(self.table, at) for at in range(self.table.width) if at not in used]
        report = SourceReport(
            name=self.table.name,
            columns={role: self.label(role) for role in self.columns},
            rows=len(self) - np.count_nonzero(self.faults),
            left_out=tuple(self._left_out()),
            notes=(*self.notes, *[f"not used: {', '.join(unused)}"] * bool(unused)),
            exported=self.exported,
        )
        self._check_columns_fit(report.rows)
        if not report.rows and not self.exported:
            raise InputError(report.why_empty() + self._layout_hint())
        self._check_rows_fit(report)
        return report

    def _check_rows_fit(self, report: SourceReport) -> None:
        """Where most rows have another shape, the rest are no fair sample, and may be misread."""
        reasons = [REASONS[fault] for fault in _MISSHAPEN]
        misshapen = [rows for rows in report.left_out if rows.reason in reasons]
        if sum(rows.count for rows in misshapen) > max(len(self) / 2, _LINES_SHOWN):
            raise InputError(
                f"most rows of {self.table.name} do not fit its {self.table.width} columns: "
                + "; ".join(map(str, misshapen))
                + self._layout_hint()
            )

    def _layout_hint(self) -> str:
        if not self.table.delimited or not len(self):
            return ""
        options = f"{self.schema.prefix}separator, {self.schema.prefix}header"
        return f". If the file was misread, set {options} or {self.schema.prefix}encoding."

    def _left_out(self) -> Iterator[LeftOut]:
        if above := self.table.above:
            yield LeftOut(reason="above the table", count=len(above), lines=above[:_LINES_SHOWN])
        counts, firsts = {}, {}
        for fault in Fault if self.faults.any() else ():
            if len(positions := np.flatnonzero(self.faults == fault)):
                counts[fault], firsts[fault] = len(positions), positions[:_LINES_SHOWN].tolist()
        wanted = sorted(at for positions in firsts.values() for at in positions)
        lines = dict(zip(wanted, self.locate(wanted), strict=True)) if wanted else {}
        for fault, count in counts.items():
            shown = tuple(lines[at] for at in firsts[fault])
            yield LeftOut(reason=REASONS[fault], count=count, lines=shown)

    def _check_columns_fit(self, kept: int) -> None:
        """A column that fails for more than a fifth of the rows is not what it was taken for."""
        for fault, role in _CAUSES.items():
            failed = self.faults == fault
            count = np.count_nonzero(failed)
            if count and not self.exported and (not kept or count > max(kept / 4, _LINES_SHOWN)):
                raise self.error(
                    role,
                    f"rowid = {failed.argmax()}",
                    f"cannot be used, like {count:,} of the {len(self):,} rows: {REASONS[fault]}. "
                    f"Pick another column, or 'none', with --{role}-column.",
                )


def stage_sources(database: Database, sources: Sequence[Source], schema: Schema) -> list[Stage]:
    tables = [open_table(database, source, schema) for source in sources]
    stages = []
    for table, columns in zip(tables, choose_columns(tables, schema), strict=True):
        with explained(table.name, schema):
            stages.append(_stage(database, table, columns, schema))
    return stages


def _stage(database: Database, table: Table, columns: dict[str, int], schema: Schema) -> Stage:
    scan = table.scan()
    is_guarded = table.delimited and table.header == schema.exported_names
    picked = ", ".join(f'{scan.cells[at]} AS "{role}"' for role, at in columns.items())
    source = f"(SELECT {picked}, ({scan.fault})::UTINYINT AS fault FROM {scan.relation})"
    cells = {role: f'"{role}"' for role in columns}
    for role, kind in database.types(source).items():
        if role not in ("value", "time", "tags", "fault"):
            cells[role] = _as_text(cells[role], kind)
        if role not in ("value", "time", "fault") and is_guarded:
            cells[role] = unguarded_sql(cells[role])
    listed = ", ".join(f'{cell} AS "{role}"' for role, cell in cells.items())
    name = database.create(f"SELECT {listed}, fault FROM {source}")
    faults = np.empty(database.count(name), np.uint8)
    stage = Stage(database, name, table, columns, schema, scan.locate, faults, [*table.notes])
    stage.fill(faults, "fault" if stage.exported or not table.padded else _fault_sql(stage))
    _check_other_headers(stage)
    if scan.multiline and not is_guarded:
        _check_line_breaks(stage)
    return stage


def _check_other_headers(stage: Stage) -> None:
    """Below a header with other columns, every row would be misread."""
    header, found = stage.table.header, np.flatnonzero(stage.faults == Fault.HEADER)
    if not header or not len(found):
        return
    again = f"rowid IN (SELECT unnest({found.tolist()}))"
    for role, at in stage.columns.items():
        stage.refuse(
            role,
            f"{again} AND {is_renamed_sql(header, role, at)}",
            "is part of a second header, whose columns differ from the first's. Save the rows "
            "from that line on as a file of their own.",
        )


def _check_line_breaks(stage: Stage) -> None:
    """Two stray quotes make one well-formed cell of all the rows between them."""
    for role in stage.columns:
        if role not in _PROSE:
            stage.refuse(
                role,
                rf"""regexp_matches("{role}", '[\r\n]\s*\S')""",
                "runs over several lines. A stray quote seems to have swallowed the rows after "
                "it: remove it, and the one that closes it.",
            )


def _as_text(cell: str, kind: str) -> str:
    """A whole number is an id whatever its type, since a gap turns integers into floats."""
    if kind == "BLOB":  # as which some writers of Parquet store text; other bytes are escaped
        text = rf"regexp_extract(try(decode({cell})), '^[^\x00-\x08\x0e-\x1f]+$')"
        return f"coalesce(nullif({text}, ''), {cell}::VARCHAR, '')"
    if kind.startswith("DECIMAL"):
        return rf"coalesce(regexp_replace({cell}::VARCHAR, '\.0+$', ''), '')"
    if kind not in _EXACT_BELOW:
        return f"coalesce({cell}::VARCHAR, '')"
    return f"""CASE WHEN {cell} IS NULL OR isnan({cell}) THEN ''
        WHEN abs({cell}) >= {_EXACT_BELOW[kind]} THEN printf('%E', {cell})
        WHEN {cell} = trunc({cell}) THEN {cell}::BIGINT::VARCHAR ELSE {cell}::VARCHAR END"""


def _fault_sql(stage: Stage) -> str:
    """Adds what spreadsheets and joined files leave among the rows."""
    names, required = stage.table.header, stage.schema.required
    header = is_header_sql(names, stage.columns, len(required)) if names else "false"
    leftmost = min(required, key=stage.columns.__getitem__)
    return f"""CASE WHEN fault > 0 THEN fault WHEN {header} THEN {Fault.HEADER}
        WHEN rowid < {len(stage) - 1} THEN 0
        WHEN regexp_full_match("{leftmost}", '{_TOTALS}') THEN {Fault.TOTALS}
        ELSE 0 END::UTINYINT"""


def spans(stages: Sequence[Stage]) -> Iterator[tuple[Stage, slice]]:
    """Each stage, and its place in an array of all the stages' rows."""
    start = 0
    for stage in stages:
        yield stage, slice(start, start + len(stage))
        start += len(stage)
