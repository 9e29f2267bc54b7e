"""What ``--column`` picks, by the same rules in every format."""

from collections.abc import Sequence

from veclane.io.names import choose, same_name

FEW_ROWS = 4
_LONG_ROW = 64


def picks_one(column: str | None) -> bool:
    """Whether it names one column. ``all`` asks for every cell, row by row."""
    return column is not None and not same_name(column, "all")


def pick_name(kind: str, column: str | None, names: Sequence[str], numeric: Sequence[str]) -> str:
    """The one of ``names`` that is asked for, or else the only one that holds numbers."""
    if not numeric:
        raise ValueError(f"no {kind} holds numbers: it has {', '.join(names) or 'none':.200}")
    if column is None or not (picks_one(column) or column in names):
        if len(numeric) > 1:
            raise ValueError(f"choose one {kind} with --column: {', '.join(numeric):.200}")
        return numeric[0]
    if column.isdecimal() and column not in names:
        return names[pick_number(column, len(names), f"{kind}s")]
    return choose(kind, column, names)


def pick_number(column: str, count: int, things: str = "columns") -> int:
    """Its position, from 0."""
    if not (column.isdecimal() and 1 <= int(column) <= count):
        raise ValueError(f"--column {column}: the {things} are numbered 1 to {count}")
    return int(column) - 1


def picks_row(rows: int, columns: int) -> bool:
    """An array of a few long rows, such as a graph's ``edge_index``, has a field in each row."""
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
