"""What ``--column`` picks, by the same rules in every format."""

from collections.abc import Sequence

from veclane.io.names import choose, same_name

#: An array of a few long rows, such as a graph's ``edge_index``, has a field in each row.
FEW_ROWS = 4
_LONG_ROW = 64


def is_all(column: str | None) -> bool:
    """Whether it asks for every cell, row by row."""
    return column is not None and same_name(column, "all")


def picks_one(column: str | None) -> bool:
    return column is not None and not is_all(column)


def pick_name(
    kind: str, column: str | None, names: Sequence[str], numeric: Sequence[str], notes: list[str]
) -> str:
    """The one of ``names`` that is asked for, or else the only one that holds numbers."""
    if not numeric:
        raise ValueError(f"no {kind} holds numbers: it has {', '.join(names) or 'none':.200}")
    if column is None and len(numeric) == 1:
        if len(names) > 1:
            notes.append(f"read the {kind} {numeric[0]!r}, the only one of numbers")
        return numeric[0]
    if column is None or (is_all(column) and column not in names):
        raise ValueError(f"choose one {kind} with --column: {', '.join(numeric):.200}")
    if column.isdecimal() and column not in names:
        name = names[pick_number(column, len(names), f"{kind}s")]
        notes.append(f"read {kind} {column}, which is {name!r}")
        return name
    return choose(kind, column, names)


def pick_number(column: str, count: int, things: str = "columns") -> int:
    """Its position, from 0."""
    if not (column.isdecimal() and 1 <= int(column) <= count):
        raise ValueError(f"--column {column}: the {things} are numbered 1 to {count}")
    return int(column) - 1


def picks_row(rows: int, columns: int) -> bool:
    """Whether a number means a row of an array of this shape, and not a column."""
    return rows == 2 < columns or (1 < rows <= FEW_ROWS and columns >= _LONG_ROW)


def describe_shape(shape: tuple[int, ...], column: str | None) -> str:
    """The note on an array that has several dimensions."""
    part = "row" if picks_row(*shape[:2]) else "column"
    if picks_one(column):
        return f"read {part} {column} of an array of shape {shape}"
    advice = f"; --column NUMBER picks a {part}" * (column is None and len(shape) == 2)
    return f"read all of an array of shape {shape}, row by row{advice}"


def note_unused(column: str | None, what: str, notes: list[str]) -> None:
    if picks_one(column):
        notes.append(f"--column {column} was not used: {what} is read whole")
