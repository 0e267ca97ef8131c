"""What was read, and what was left out."""

from pydantic import BaseModel, ConfigDict


class LeftOut(BaseModel):
    """The rows of one source that share a fault."""

    model_config = ConfigDict(frozen=True)

    reason: str
    count: int
    lines: tuple[int, ...]  # of the first few, from 1; row numbers where a source has no lines

    def __str__(self) -> str:
        more = ", ..." if self.count > len(self.lines) else ""
        places = ", ".join(map(str, self.lines))
        return (
            f"{_counted(self.count, 'row')} left out, {self.reason} "
            f"(line{'s' * (self.count > 1)} {places}{more})"
        )


class SourceReport(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    columns: dict[str, str]  # by role: user, item, value, type, time, title, tags, hidden
    rows: int  # those that were kept
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    exported: bool = False  # whether this is an event log that arcrec wrote

    def lines(self) -> list[str]:
        columns = ", ".join(f"{role} = {name}" for role, name in self.columns.items())
        details = [columns, *map(str, self.left_out), *self.notes]
        return [f"{self.name}: {_counted(self.rows, 'row')}", *(f"  {line}" for line in details)]

    def why_empty(self) -> str:
        return "; ".join([f"{self.name} has no usable row", *map(str, self.left_out)])


class DataReport(BaseModel):
    """A log's events are in the order of `sources`, `rows` of each."""

    model_config = ConfigDict(frozen=True)

    sources: tuple[SourceReport, ...]
    rows: int
    users: int = 0
    items: int
    repeats: int = 0  # rows whose user and item are those of an earlier row

    def lines(self) -> list[str]:
        """Plain text for a terminal. Control characters from the files are spelled out."""
        totals = [_counted(self.items, "item")]
        if self.users:
            totals = [_counted(self.users, "user"), *totals, _counted(self.repeats, "repeat")]
        lines = [*(line for source in self.sources for line in source.lines()), ", ".join(totals)]
        return [line if line.isprintable() else repr(line)[1:-1] for line in lines]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
