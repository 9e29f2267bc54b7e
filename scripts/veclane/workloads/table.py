"""Indices in text: a plain list, or one column of a table."""

import re
from itertools import islice

from veclane.inputs.names import choose, same_name

from .numbers import Cell, is_failed_number, is_number, parse_indices
from .rows import COMMENT, SAMPLE_ROWS, Row, Table, split_table
from .workload import Workload, index_list

#: As a column: every cell, row by row.
ALL = "all"
_ITEM = re.compile(r"[^\s,;|\[\](){}]+")
#: The start of a list as a program prints it, up to its first number.
_PRINTED_LIST = re.compile(r"\s*(?:\w+\s*=\s*)?(?:(?:[A-Za-z][\w.]*\(|[\[({])\s*)+(?=-?\d)")
_ASSIGNMENT = re.compile(r"\A(\s*)\w+ *=")
_ORNAMENT = re.compile(
    r"""
    \b[A-Za-z][\w.]*\(              # array(, tensor( and np.int64(
    | \b(?:dtype|device)=[^\s,)]+
    | ^\ *\[\d+\](?=\ +-?\d)        # the position that starts each line of R's
    """,
    re.MULTILINE | re.VERBOSE,
)
_ONE_NUMBER_WITH_COMMAS = re.compile(r"\d{1,3}(,\d{3})*|\d+,0+")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b.{0,12}", re.IGNORECASE)
_ROW_NUMBERS = ("", "Unnamed: 0")


def read_table(text: str, length: int, column: str | None, *, is_csv: bool) -> Workload:
    """``column`` is a name in the header, a number from 1, or `ALL`."""
    if _PRINTED_LIST.match(text):
        numbers = _ORNAMENT.sub(" ", _ASSIGNMENT.sub(r"\1", text))
        return index_list(parse_indices(_items(numbers, 1, length)))

    table = split_table(text, length)
    if not table.body:
        line = next((row for row in reversed(table.above) if not row.is_comment), None)
        found = f": line {line.line} has {' '.join(line.filled)[:40]!r}" if line else ""
        raise ValueError(f"there are no indices in it{found}")
    notes: list[str] = []
    position = _named_column(table, column) if column else _only_column(table, is_csv, notes)
    if position is None:
        cells = _every_cell(text, table, length, notes, asked=column is not None)
    else:
        cells = _column(table, position, notes)[:length]
    return index_list(parse_indices(cells), notes)


def _named_column(table: Table, column: str) -> int | None:
    for row in reversed(table.above):
        # NumPy writes its header as a comment.
        names = [row.cells[0].lstrip("#%/ "), *row.cells[1:]]
        names = names[1:] if row.is_comment and not names[0] else names
        matches = [n for n, name in enumerate(names) if same_name(name.strip('"'), column)]
        matches = [n for n in matches if names[n] == column] or matches
        if len(matches) > 1:
            raise ValueError(
                f"line {row.line}: several columns are called {column!r}: give --column its number"
            )
        if matches and (row is table.header or len(names) >= table.width):
            return matches[0]
        if matches and table.header is None:
            raise ValueError(
                f"line {row.line}: the header has {len(names)} names, but the rows have "
                f"{table.width} cells: give --column a number"
            )
    if same_name(column, ALL):
        return None
    if column.isdecimal():
        if not 1 <= int(column) <= table.width:
            raise ValueError(f"--column {column}: the columns are numbered 1 to {table.width}")
        return int(column) - 1
    if table.header:
        return table.header.cells.index(choose("column", column, table.header.filled))
    if table.width > 1:
        raise ValueError(f"no header names a column {column!r}: give --column a number")
    return None


def _only_column(table: Table, is_csv: bool, notes: list[str]) -> int | None:
    """The one column that has numbers, or None for a plain list."""
    rows, header = [row for row in table.body[:SAMPLE_ROWS] if not row.is_comment], table.header
    numeric = sorted({n for row in rows for n, cell in enumerate(row.cells) if is_number(cell)})
    if header and table.width > 1 and len(numeric) > 1 and header.cells[0] in _ROW_NUMBERS:
        numeric = [n for n in numeric if n]
    if len(numeric) == 1:
        if header and len(header.filled) > 1:
            notes.append(f"read column {numeric[0] + 1}, the only one of numbers")
        return numeric[0]
    is_grid = len(rows) > 1 and len({len(row.cells) for row in rows}) == 1
    if header and table.width > 1 and (is_csv or len(header.cells) == table.width):
        raise ValueError(f"choose a column with --column: {', '.join(header.filled)}")
    if is_csv and is_grid:
        raise ValueError(
            f"it has {table.width} columns and no header: choose one with --column NUMBER, "
            f"or read them row by row with --column {ALL}"
        )
    return None


def _column(table: Table, position: int, notes: list[str]) -> list[Cell]:
    header = table.header
    if table.width == 1:
        _note_titles(table, notes)
    elif header and (header.has_number or header is not table.above[0]):
        # It may be a first row of data.
        if (name := header.cells[position]) and not is_number(name):
            _require_title(header.line, name)
        notes.append(f"line {header.line} was taken for a header")
    rows = [row for row in table.body if not (header and row.cells == header.cells)]
    while len(rows) > 1 and _is_footer(rows[-1], table, position):
        notes.append(f"line {rows.pop().line} was taken for a footer")

    cells = []
    for row in rows:
        cell = COMMENT.sub("", row.cells[position]) if position < len(row.cells) else ""
        if row.is_comment and not (len(row.cells) == table.width and is_number(cell)):
            continue
        extra = row.cells[max(table.width, len(header.cells) if header else 0) :]
        if any(extra) and not COMMENT.match(extra[0]):
            raise ValueError(
                f"line {row.line}: it has {len(row.cells)} cells, where others have {table.width}"
            )
        cells.append((row.line, cell))
    if table.width == 1 and table.delimiter != "," and not header:
        _refuse_lone_commas([Row(line, [cell]) for line, cell in cells], table)
    return cells


def _is_footer(row: Row, table: Table, position: int) -> bool:
    """A sum, or a remark under a table of several columns."""
    if table.width == 1 or row.is_comment:
        return False
    labels = [cell for n, cell in enumerate(row.cells) if n != position and cell]
    if labels and _TOTAL.fullmatch(labels[0]):
        return not any(map(_TOTAL.fullmatch, table.body[0].cells))
    return row.filled == row.cells[:1] and len(row.cells[0].split()) > 1


def _every_cell(
    text: str, table: Table, length: int, notes: list[str], *, asked: bool
) -> list[Cell]:
    _note_titles(table, notes)
    if not asked and len(table.body) > 1:
        _refuse_lone_commas(table.body, table)
        notes.append("its lines hold several numbers, all of which were read; --column picks one")
    return _items(text, table.body[0].line, length)


def _items(text: str, first_line: int, length: int) -> list[Cell]:
    items = (
        (number, item[0])
        for number, line in enumerate(text.split("\n"), 1)
        if number >= first_line
        for item in _ITEM.finditer(COMMENT.sub("", line))
    )
    return list(islice(items, length))


def _note_titles(table: Table, notes: list[str]) -> None:
    for row in table.above:
        if not row.is_comment:
            _require_title(row.line, " ".join(row.filled))
            notes.append(f"line {row.line} was taken for a title")


def _require_title(line: int, text: str) -> None:
    if all(map(is_failed_number, text.split())):
        raise ValueError(f"line {line}: {text[:40]!r} is not a whole number")


def _refuse_lone_commas(rows: list[Row], table: Table) -> None:
    lines = {row.line: (table.delimiter or " ").join(row.cells) for row in rows}
    if all(map(_ONE_NUMBER_WITH_COMMAS.fullmatch, lines.values())):
        for line, text in lines.items():
            if "," in text:
                raise ValueError(
                    f"line {line}: {text!r} may be one number or several: save the numbers "
                    f"without commas in them, or pass --column {ALL} to split at commas"
                )
