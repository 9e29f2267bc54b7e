"""Indices in one column of a table, such as a CSV file or an edge list."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from veclane.io.names import choose, same_name

from .columns import is_all, pick_number
from .layout import Layout, is_blank, is_comment, is_list, split_rows
from .lines import COMMENT, Text
from .numbers import Cells, is_number, parse_indices
from .sampling import Stream

_LIST_ITEM = re.compile(r"[A-Za-z][\w.]*\(|dtype=[\w.]+|([^\s,;|\[\](){}]+)")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b.{0,12}", re.IGNORECASE)
_PROSE = re.compile(r"[#%/]+ ")
_ROW_NUMBERS = ("", "#", "Unnamed: 0")


def read_table(
    text: Text, layout: Layout, column: str | None, notes: list[str]
) -> Iterator[Stream]:
    """``column`` is a name in the header, a number from 1, or ``all``."""
    position = _find_column(layout, column) if column else _only_column(layout)
    part = "every cell" if position is None else f"column {position + 1}"
    if position is not None and layout.header:
        part += f" ({layout.header[position]!r})"
    headerless = ", with no header" * (not layout.header)
    notes.append(f"read {part} of a table of {layout.width} columns{headerless}")
    for line, cells in layout.above:
        if cells == layout.header and any(map(is_number, cells)):
            notes.append(f"line {line} was taken for a header")
        elif cells != layout.header and not is_comment(cells):
            notes.append(f"line {line} was taken for a title")

    rows = split_rows(text.lines(), layout.delimiter)
    rows = dropwhile(lambda row: row[0] < layout.body[0][0], rows)
    cells = _cells(rows, layout, position, notes)
    if position is not None and any(
        is_list(row[position]) for _, row in layout.body if position < len(row)
    ):
        cells = ((line, _items(cell)) for line, [cell] in cells)
    return parse_indices(cells, is_labelled=bool(layout.header))


def _find_column(layout: Layout, column: str) -> int | None:
    for line, cells in reversed(layout.above):
        names = cells if cells == layout.header else _uncommented(cells)
        matches = [n for n, name in enumerate(names) if same_name(name, column)]
        matches = [n for n in matches if names[n] == column] or matches
        if not matches or (column.isdecimal() and cells != layout.header):
            continue
        if len(matches) > 1:
            raise ValueError(
                f"line {line}: several columns are called {column!r}: give --column its number"
            )
        if cells != layout.header and len(names) != layout.width:
            raise ValueError(
                f"line {line}: it has {len(names)} names, but the rows have {layout.width} cells: "
                "give --column a number"
            )
        return matches[0]
    if is_all(column):
        return None
    if column.isdecimal():
        return pick_number(column, layout.width)
    if not layout.header:
        raise ValueError(f"no header names a column {column!r}: give --column a number")
    return layout.header.index(choose("column", column, list(filter(None, layout.header))))


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy and SNAP write the header as a comment."""
    first = cells[0].lstrip("#%/ ")
    return [first] * bool(first) + cells[1:]


def _only_column(layout: Layout) -> int:
    header, numeric = layout.header, layout.numeric
    if header and header[0] in _ROW_NUMBERS and len(numeric) > 1:
        numeric = [n for n in numeric if n]
    if len(numeric) == 1:
        return numeric[0]
    if header:
        raise ValueError(f"choose a column with --column: {', '.join(filter(None, header)):.200}")
    raise ValueError(
        f"it has {layout.width} columns and no header: choose one with --column NUMBER, "
        "or read them row by row with --column all"
    )


def _cells(
    rows: Iterator[Cells], layout: Layout, position: int | None, notes: list[str]
) -> Iterator[Cells]:
    """What looks like a footer is held back, and is data after all if a row follows it."""
    held: list[Cells] = []
    noted = set()
    for line, cells in rows:
        is_usual = len(cells) == layout.width and not held
        if (
            position is not None
            and is_usual
            and cells[0].isdecimal()
            and cells[position].isdecimal()
        ):
            yield line, [cells[position]]
            continue
        cells = [cell.strip() for cell in cells]
        if is_blank(cells) or cells == layout.header:
            continue
        if is_comment(cells):
            if not _fits(cells, layout, position or 0):
                continue
            # In a column of numbers, the mark can only have been put there to leave the row out.
            kind = "a comment" if 0 in layout.numeric or _PROSE.match(cells[0]) else "data"
            if kind not in noted:
                noted.add(kind)
                notes.append(f"line {line} ({cells[0][:20]!r}) and its like were taken for {kind}")
            if kind != "data":
                continue
        held.append((line, cells))
        if not _is_footer(cells):
            yield from (_cell(*row, layout, position) for row in held)
            held = []
    notes += [f"line {line} was taken for a footer" for line, _ in held]


def _fits(cells: list[str], layout: Layout, position: int) -> bool:
    cells = [cells[0].lstrip("#%/ "), *cells[1:]]
    return len(cells) == layout.width and (is_number(cells[position]) or is_list(cells[position]))


def _is_footer(cells: list[str]) -> bool:
    """A sum, or a remark that has one cell."""
    filled = list(filter(None, cells))
    is_remark = filled == cells[:1] and re.search(r"\S [^\W\d]", cells[0])
    return bool(is_remark or _TOTAL.fullmatch(filled[0]))


def _cell(line: int, cells: list[str], layout: Layout, position: int | None) -> Cells:
    extra = cells[max(layout.width, len(layout.header)) :]
    # Between spaces, nothing shows which of a row's cells is the missing one.
    is_short = layout.delimiter == " " and len(cells) < layout.width and position is not None
    if is_short or (any(extra) and not is_comment(extra)):
        raise ValueError(
            f"line {line}: it has {len(cells)} cells, where others have {layout.width}"
        )
    if position is None:
        return line, [COMMENT.sub("", cell) for cell in cells[: layout.width] if cell]
    return line, [COMMENT.sub("", cells[position]) if position < len(cells) else ""]


def _items(cell: str) -> list[str]:
    return list(filter(None, _LIST_ITEM.findall(cell))) if cell else [cell]
