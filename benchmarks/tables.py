"""Results as the Markdown tables that the docs hold."""


def table(header, rows):
    """The first column is of names, and the others of numbers."""
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def side_by_side(corner, columns):
    """`columns` is {heading: {row's name: cell}}."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return table([corner, *columns], rows)
