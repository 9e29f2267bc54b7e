"""Lists of lists, from JSON or as a program prints them. They are read as an array is."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from veclane.io.names import same_name

#: As a column: every cell, row by row.
ALL = "all"


def is_one_column(column: str | None) -> bool:
    return not same_name(column or ALL, ALL)


def elements(items: list[Any], length: int, column: str | None, notes: list[str]) -> list[Any]:
    """The first elements in order, or those of one column. A plain list needs none picked."""
    if column and is_one_column(column):
        if any(isinstance(item, list) for item in items):
            return [_cell(row, number, column) for number, row in enumerate(items[:length], 1)]
        notes.append(f"--column {column} was not used: a plain list has no columns")
    return list(islice(_leaves(items), length))


def _cell(row: object, number: int, column: str) -> object:
    cells = row if isinstance(row, list) else [row]
    if any(isinstance(cell, list) for cell in cells):
        raise ValueError(f"--column {column}: a list of over two dimensions has no columns")
    if not (column.isdecimal() and 1 <= int(column) <= len(cells)):
        raise ValueError(
            f"--column {column}: the columns of row {number} are numbered 1 to {len(cells)}"
        )
    return cells[int(column) - 1]


def _leaves(items: list[Any]) -> Iterator[object]:
    for item in items:
        yield from _leaves(item) if isinstance(item, list) else [item]
