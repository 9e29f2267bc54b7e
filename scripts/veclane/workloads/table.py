"""Indices in one column of a table, such as a CSV file or an edge list.

The delimiter is the one that splits most of the first rows into equally many cells. The data start
with the first row that has no word in a column of numbers. Of the rows above that, the one with
most names is the header.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np

from veclane.io.names import choose, same_name

from .columns import pick_number, picks_one
from .lines import COMMENT, HEAD_LINES, Text
from .numbers import Cells, is_number, is_word
from .printed import ROW_START, items

#: In order of preference, with the most columns that a text file of only whole numbers can have
#: and still be taken for an edge list, and not for a list with several numbers on each line.
_DELIMITERS = {"\t": 4, ";": 3, "|": 3, ",": 3, "::": 99, " ": 3}
#: Two lines of more numbers than this are the rows of an ``edge_index``.
_SHORT_ROW = 8
_LIST = re.compile(
    r"((\w*\(|[\[{])\s*)+((['\"]?-?\d|np\.).*)?[\])}]+|-?\d+([\s,;|]+-?\d+)+", re.DOTALL
)
_CUT_LIST = re.compile(r"[\[({]\s*-?\d+$|^-?\d+\]")
_WHOLE = re.compile(r"[+-]?\d*(\.0*|\.\d+e\+\d+)?|0x\w+", re.IGNORECASE)
_HEXADECIMAL = re.compile(r"(?=\d|(?=.*\d).{4})[0-9a-fA-F]+")
_RULE = re.compile(r"[\s|+:]*+(?:[-=]{2,}+[\s|+:]*+)*+")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\b.{0,12}", re.IGNORECASE)
_PROSE = re.compile(r"[#%/]+ \S")


@dataclass(frozen=True)
class Table:
    delimiter: str
    width: int
    numeric: list[int]
    """The columns that hold numbers, or lists of them."""
    has_labels: bool
    """Whether the first column is mostly text, in which a cell such as ``##ing`` is no comment."""
    above: list[Cells]
    """Titles, comments and the header."""
    header: list[str]
    """Empty if there is none."""
    body: list[Cells]
    """The first rows of data."""


def find_table(text: Text, *, is_csv: bool) -> Table | None:
    """The table that the text starts with, or None if it is a list."""
    count = max(text.head, default=0) + HEAD_LINES  # Rows may look like comments.
    head = [line + "\n" for line in text.start.split("\n")[:count]]
    tables = [table for delimiter in _DELIMITERS if (table := _split_head(head, delimiter))]
    if not tables:
        return None
    table = max(tables, key=lambda table: sum(_has_numbers(cells) for _, cells in table.body))
    rows = [cells for _, cells in table.body]
    # A printed list also splits at its commas, but it starts above or in the first row.
    first, cells = table.above[-1] if table.header and table.delimiter != " " else table.body[0]
    starts = [line for n, line in text.head.items() if n < first + (cells != table.header)]
    if any(map(_CUT_LIST.search, cells)) or any(ROW_START.match(s) for s in starts if s[0] != '"'):
        return None
    if table.header or not all(map(_WHOLE.fullmatch, chain(*rows))):
        return table
    full = sum(len(cells) == table.width for cells in rows)
    is_grid = full > 1 and 10 * full >= 9 * sum(n >= first for n in text.head)
    is_edge_index = full == 2 and table.width > _SHORT_ROW
    is_narrow = is_csv or table.width <= _DELIMITERS[table.delimiter]
    return table if is_grid and is_narrow and not is_edge_index else None


def _split_head(head: list[str], delimiter: str) -> Table | None:
    rows: list[Cells] = []
    with suppress(ValueError):  # The head may end inside a cell.
        rows.extend(_rows(head, delimiter))
    full = [cells for _, cells in rows if _has_numbers(cells)]
    # Every row may start as a comment does, as colours and hashtags do.
    full = [c for c in full if not COMMENT.match(c[0])] or [c for c in full if c[0].strip("#%/")]
    widths, with_header = Counter(map(len, full)), Counter(len(cells) for _, cells in rows)
    if (width := max(widths, key=lambda n: (widths[n], with_header[n], -n), default=1)) == 1:
        return None
    counts = [sum(_holds_numbers(c[n]) for c in full if len(c) == width) for n in range(width)]
    steady = np.flatnonzero(2 * np.array(counts) >= max(counts)).tolist()
    has_labels = 0 not in steady

    def is_data(cells: list[str]) -> bool:
        own = [cells[n] for n in steady if n < len(cells)]
        has_names = any(is_word(cell) and not _holds_numbers(cell) for cell in own)
        # pandas numbers the columns that have no names.
        is_header = has_names or cells == ["", *map(str, range(width - 1))]
        is_comment = _is_comment(cells, has_labels and delimiter != " ")
        return _has_numbers(own) and not (is_header or is_comment)

    start = next((n for n, (_, cells) in enumerate(rows) if is_data(cells)), len(rows))
    headers = [row for row in rows[:start] if _may_be_header(row[1], width, delimiter)]
    # Of two rows with as many names, one that has a blank line under it is a title.
    line, header = max(
        headers,
        key=lambda row: (sum(map(is_word, row[1])), row[0] + 1 in dict(rows)),
        default=(0, []),
    )
    start = rows.index((line, header)) + 1 if header else start
    body = [row for row in rows[start:] if len(row[1]) == width or row is rows[start]]
    body = [row for row in body if not _is_comment(row[1], has_labels)]
    numeric = [n for n in range(width) if any(_holds_numbers(c[n]) for _, c in body if n < len(c))]
    table = Table(delimiter, width, numeric, has_labels, rows[:start], header, body)
    return table if numeric else None


def _may_be_header(cells: list[str], width: int, delimiter: str) -> bool:
    if delimiter == " ":
        return len(cells) == width and all(map(is_word, cells)) and not COMMENT.match(cells[0])
    is_comment = COMMENT.match(cells[0]) and cells[0] != "#"
    has_names = any(map(is_word, cells)) or not cells[0]
    return len(cells) >= width and any(cells[1:]) and has_names and not is_comment


def read_table(text: Text, table: Table, column: str | None, notes: list[str]) -> Iterator[Cells]:
    """``column`` is a name in the header, a number from 1, or ``all``."""
    position, header = _position(table, column), table.header
    part = "every cell" if position is None else f"column {position + 1}"
    if header and position is not None:
        part += f" ({header[position]!r})"
        if header[0] and is_number(header[position]) and column != header[position]:
            line = table.above[-1][0]
            raise ValueError(f"line {line} may be a header or a bad row: give --column its name")
    notes.append(f"read {part} of a table of {table.width} columns")
    titles = [n for n, cells in table.above if cells != header and not COMMENT.match(cells[0])]
    notes += [f"line {line} was taken for a title" for line in titles]

    chosen = slice(table.width) if position is None else slice(position, position + 1)
    has_lists = any(_is_list(cell) for _, cells in table.body for cell in cells[chosen])
    for line, cells in _data_rows(text, table, position or 0, notes):
        extra = cells[max(table.width, len(header)) :]
        # Between spaces, nothing shows which of a row's cells is the missing one.
        is_short = len(cells) < table.width and table.delimiter == " " and position is not None
        if is_short or (any(extra) and not COMMENT.match(extra[0])):
            raise ValueError(f"line {line}: it has {len(cells)} cells, and others {table.width}")
        cells = [cell if cell.isdecimal() else COMMENT.sub("", cell) for cell in cells[chosen]]
        if position is not None and not any(cells):
            raise ValueError(f"line {line}: the index is missing")
        yield line, items(" ".join(cells)) if has_lists else list(filter(None, cells))


def _position(table: Table, column: str | None) -> int | None:
    header, numeric = table.header, table.numeric
    if column is None:
        if header and header[0] in ("", "#", "Unnamed: 0") and len(numeric) > 1:
            numeric = [n for n in numeric if n]  # The first column only numbers the rows.
        if len(numeric) == 1:
            return numeric[0]
        choices = ", ".join(filter(None, header)) or f"1 to {table.width}, or all for every cell"
        raise ValueError(f"choose a column with --column: {choices:.200}")
    # NumPy and SNAP write the header as a comment.
    others = [list(filter(None, [c[0].lstrip("#%/ "), *c[1:]])) for _, c in reversed(table.above)]
    for names in [header, *(n for n in others if len(n) == table.width and not column.isdecimal())]:
        found = [n for n, name in enumerate(names) if name == column]
        found = found or [n for n, name in enumerate(names) if same_name(name, column)]
        if len(found) > 1:
            raise ValueError(f"several columns are called {column!r}: give --column its number")
        if found:
            return found[0]
    if not picks_one(column):
        return None
    if header and not column.isdecimal():
        return header.index(choose("column", column, list(filter(None, header))))
    return pick_number(column, table.width)


def _data_rows(text: Text, table: Table, position: int, notes: list[str]) -> Iterator[Cells]:
    """Without comments, repeats of the header, and the sums or remarks that end the file."""
    footer: list[Cells] = []
    for line, cells in _rows(text.lines(), table.delimiter):
        if line < table.body[0][0] or cells == table.header:
            continue
        if COMMENT.match(cells[0]):
            fits = len(cells) == table.width and _holds_numbers(cells[position])
            if _is_comment(cells, table.has_labels and fits):
                note = "rows that start with #, % or // were taken for comments"
                notes += [note] * (fits and note not in notes)
                continue
        footer.append((line, cells))
        label = cells[0] or next(filter(None, cells))
        if not (_TOTAL.fullmatch(label) or (not any(cells[1:]) and re.search(r" [^\W\d]", label))):
            yield from footer
            footer = []
    notes += [f"line {line} was taken for a footer" for line, _ in footer]


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    """The cells of each row that is not blank or a rule, with the line on which it starts."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif delimiter == "::":
        lines, delimiter = (line.replace("::", "\t") for line in lines), "\t"
    csv.field_size_limit(1 << 26)
    # A row that takes in the extra line has quotation marks that were left open.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=delimiter, skipinitialspace=True)
    start = 1
    with suppress(csv.Error):
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                break
            if not all(map(_RULE.fullmatch, cells)):
                yield start, list(map(str.strip, cells))
            start = reader.line_num + 1
    raise ValueError(f"line {start}: a quotation mark is never closed")


def _is_comment(cells: list[str], may_be_label: bool) -> bool:
    return bool((_PROSE if may_be_label else COMMENT).match(cells[0]))


def _is_list(cell: str) -> bool:
    is_closed = sum(map(cell.count, "[({")) == sum(map(cell.count, "])}"))
    return bool(_LIST.fullmatch(cell)) and is_closed and not is_number(cell)


def _has_numbers(cells: list[str]) -> bool:
    return any(map(_holds_numbers, cells))


def _holds_numbers(cell: str) -> bool:
    return is_number(cell) or _is_list(cell) or bool(_HEXADECIMAL.fullmatch(cell))
