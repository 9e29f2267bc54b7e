"""Indices in text: a plain list, or one column of a table."""

import re
from itertools import islice

from veclane.io.names import choose, same_name

from .nested import ALL
from .numbers import Cell, is_failed_number, is_number, parse_indices
from .printed import list_line, read_list
from .rows import COMMENT, SAMPLE_ROWS, Row, Table, is_open, split_table
from .workload import Workload, index_list

_ITEM = re.compile(r"[^\s,;|\[\](){}]+")
_ONE_NUMBER_WITH_COMMAS = re.compile(r"\d{1,3}(,\d{3})*|\d+,0+")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b.{0,12}", re.IGNORECASE)
_ROW_NUMBERS = ("", "#", "Unnamed: 0")


def read_table(text: str, length: int, column: str | None, *, is_csv: bool) -> Workload:
    """``column`` is a name in the header, a number from 1, or `ALL`."""
    table = split_table(text, length)
    notes: list[str] = []
    if start := list_line(text, table):
        _note_titles([row for row in table.above if row.line < start], notes)
        return index_list(read_list(text, start, length, column, notes), notes)
    if not table.body:
        raise _no_indices(table)
    is_csv = is_csv or table.delimiter == "::"
    position = _named_column(table, column) if column else _only_column(table, is_csv, notes)
    if position is None:
        cells = _every_cell(text, table, length, notes, asked=column is not None)
    else:
        cells = _column(table, position, notes)[:length]
    return index_list(parse_indices(cells), notes)


def _no_indices(table: Table) -> ValueError:
    message = "there are no indices in it"
    if row := next((row for row in reversed(table.above) if not row.is_comment), None):
        text = " ".join(row.filled)[:40]
        message += f": line {row.line} has {text!r}"
        if re.search(r"\d", text):
            message += " (numbers are separated by commas, semicolons, tabs, bars, :: or spaces)"
    return ValueError(message)


def _named_column(table: Table, column: str) -> int | None:
    for row in reversed(table.above):
        # NumPy writes its header as a comment, but # may also name a column.
        names = [row.cells[0].lstrip("#%/ "), *row.cells[1:]]
        if row.is_comment and not names[0]:
            is_name = len(names) == table.width and not column.isdecimal()
            names = row.cells if is_name else names[1:]
        matches = [n for n, name in enumerate(names) if same_name(name.strip('"'), column)]
        matches = [n for n in matches if names[n] == column] or matches
        if len(matches) > 1:
            raise ValueError(
                f"line {row.line}: several columns are called {column!r}: give --column its number"
            )
        if matches and (row is table.header or len(names) >= table.width):
            return matches[0]
        if matches and table.header is None and not column.isdecimal():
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
    sample, header = table.body[:SAMPLE_ROWS], table.header
    if table.width == 1 and not (is_csv and header) and any(row.is_run for row in table.body):
        return None
    rows = [row for row in sample if not row.is_comment] or sample
    numeric = sorted({n for row in rows for n, cell in enumerate(row.cells) if is_number(cell)})
    if header and table.width > 1 and len(numeric) > 1 and header.cells[0] in _ROW_NUMBERS:
        numeric = [n for n in numeric if n]
    if len(numeric) == 1:
        if is_open("".join(rows[0].cells[: numeric[0]])) and not is_open("".join(rows[0].cells)):
            raise ValueError(f"line {rows[0].line}: a list starts mid-row: put a colon before it")
        if len((header or rows[0]).filled) > 1 and table.width > 1:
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
        _note_titles(table.above, notes)
    else:
        _note_heading(table, position, notes)
    rows = [row for row in table.body if not (header and row.cells == header.cells)]
    while len(rows) > 1 and _is_footer(rows[-1], table, position):
        notes.append(f"line {rows.pop().line} was taken for a footer")

    cells = []
    for row in rows:
        cell = COMMENT.sub("", row.cells[position]) if position < len(row.cells) else ""
        if row.is_comment and not _has_index(row, table, position):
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


def _has_index(row: Row, table: Table, position: int) -> bool:
    return len(row.cells) == table.width and is_number(COMMENT.sub("", row.cells[position]))


def _note_heading(table: Table, position: int, notes: list[str]) -> None:
    """Name the lines above the body that may be its first rows."""
    header = table.header
    if header and (header.has_number or header is not table.above[0]):
        if (name := header.cells[position]) and not is_number(name):
            _require_title(header.line, name)
        notes.append(f"line {header.line} was taken for a header")
    for row in table.above[table.above.index(header) + 1 if header else 0 :]:
        if not row.is_comment or _has_index(row, table, position):
            kind = "comment" if row.is_comment else "title"
            notes.append(f"line {row.line} was taken for a {kind}")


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
    _note_titles(table.above, notes)
    if not asked and len(table.body) > 1:
        _refuse_lone_commas(table.body, table)
        notes.append("its lines hold several numbers, all of which were read; --column picks one")
    return _items(text, table.body[0].line, length)


def _items(text: str, first_line: int, length: int) -> list[Cell]:
    items = (
        (number, item[0])
        for number, line in enumerate(text.split("\n"), 1)
        if number >= first_line
        for item in _ITEM.finditer(COMMENT.sub("", line).replace("::", " "))
    )
    return list(islice(items, length))


def _note_titles(rows: list[Row], notes: list[str]) -> None:
    for row in rows:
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
