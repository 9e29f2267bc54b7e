"""Telling a table from a list by its first lines, and finding its delimiter and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from .columns import picks_row
from .lines import COMMENT, LONGEST_LINE
from .numbers import Cells, is_number, is_word
from .printed import opens_list

#: In order of preference. A space stands for any run of white space.
_DELIMITERS = ("\t", ";", "|", ",", "::", " ")
#: Without a header, more numbers than this to a line are taken for a list that was wrapped.
_EDGE_LIST_COLUMNS = 3
#: Two lines of more numbers than this are taken for the rows of an ``edge_index``.
_WIDEST_SHORT_TABLE = 8
_LIST = re.compile(r"(\w*[\[({]\s*)+((['\"]?-?\d|np\.).*)?[\])}]+|-?\d+([\s,;|]+-?\d+)+", re.DOTALL)
_HEXADECIMAL = re.compile(r"(?=\d|(?=.*\d).{4})[0-9a-f]+", re.IGNORECASE)
_FRACTION = re.compile(r"\.\d*[1-9]\d*$")
#: A line that only draws a rule, or nothing.
_RULE = re.compile(r"[\s|+:]*+(?:[-=]{2,}+[\s|+:]*+)*+")
#: A cell that starts as a comment does, such as ``##ing``.
_TAG = re.compile(r"[#%/]+\w")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    numeric: list[int]
    """The columns that hold numbers, or lists of them."""
    above: list[Cells]
    """Titles, comments and the header."""
    header: list[str]
    """Empty if there is none."""
    body: list[Cells]
    """The first rows of data."""


def find_layout(head: list[str], *, is_csv: bool) -> Layout | None:
    """The layout of the table that starts with these lines, or None if they are a list."""
    splits = {delimiter: _first_rows(head, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(splits, key=lambda delimiter: _regularity(splits[delimiter])[0])
    count, width = _regularity(splits[delimiter])
    if not count:
        return None
    layout = _layout(splits[delimiter], delimiter, width)
    if _is_printed(head, layout):
        return None
    rows = [cells for _, cells in layout.body if not is_comment(cells)]
    has_text = not all(is_number(cell) for cells in rows for cell in cells if cell)
    if has_text or (layout.header and delimiter != " "):
        return layout
    if 10 * sum(len(cells) == width for cells in rows) < 9 * len(rows):
        return None
    has_weights = any(_FRACTION.search(cell) for cells in rows for cell in cells)
    is_edge_list = has_weights or is_csv or delimiter in ("\t", "::") or width <= _EDGE_LIST_COLUMNS
    is_grid = len(rows) > 1 and not (picks_row(len(rows), width) and width > _WIDEST_SHORT_TABLE)
    has_header = layout.header and not any(map(is_number, layout.header))
    return layout if has_header or (is_grid and is_edge_list) else None


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    """Each row's cells, with the line on which it starts."""
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        for line in lines:
            if delimiter == " ":
                line = line.replace("\t", " ").strip()
            yield (line.replace("::", "\t") if delimiter == "::" else line) + "\n"
        ended = True

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    reader = csv.reader(source(), delimiter=delimiter.replace("::", "\t"), skipinitialspace=True)
    start = 1
    with suppress(csv.Error):
        for cells in reader:
            if ended:
                break
            yield start, cells
            start = reader.line_num + 1
        else:
            return
    raise ValueError(f"line {start}: a quotation mark is never closed")


def is_blank(cells: list[str]) -> bool:
    return all(map(_RULE.fullmatch, cells))


def is_comment(cells: list[str]) -> bool:
    """Whether it starts as a comment does. It may still be data, such as ``##ing,5``."""
    return bool(COMMENT.match(cells[0]))


def is_list(cell: str) -> bool:
    return bool(_LIST.fullmatch(cell)) and _is_balanced(cell) and not is_number(cell)


def _first_rows(head: list[str], delimiter: str) -> list[Cells]:
    rows = []
    with suppress(ValueError):  # The head may end inside a cell.
        for line, cells in split_rows(head, delimiter):
            if not is_blank(cells):
                rows.append((line, [cell.strip() for cell in cells]))
    return rows


def _regularity(rows: list[Cells]) -> tuple[int, int]:
    """How many rows with a number in them share the commonest width, if that is above 1."""
    numbered = [cells for _, cells in rows if any(map(is_number, cells))]
    if not numbered and rows and all(map(is_word, rows[0][1])):
        numbered = [cells for _, cells in rows if any(map(_holds_numbers, cells))]
    # Every row may start like a comment, as colours and hashtags do.
    plain = [cells for cells in numbered if not is_comment(cells)]
    widths = Counter(map(len, plain or (c for c in numbered if _TAG.match(c[0]))))
    with_header = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda n: (widths[n], with_header[n], -n), default=1)
    return widths[width] * (width > 1), width


def _layout(rows: list[Cells], delimiter: str, width: int) -> Layout:
    full = [cells for _, cells in rows if len(cells) == width and any(map(_holds_numbers, cells))]
    full = [cells for cells in full if not is_comment(cells)] or full
    counts = [sum(_holds_numbers(cells[n]) for cells in full) for n in range(width)]
    most = max(counts)
    steady = [n for n in range(width) if 2 * counts[n] >= most]

    def has_names(cells: list[str]) -> bool:
        # pandas numbers the columns that have no names, above its own column of row numbers.
        is_from_pandas = cells == ["", *map(str, range(width - 1))]
        named = (is_word(cells[n]) and not is_list(cells[n]) for n in steady if n < len(cells))
        return is_from_pandas or any(named)

    def is_data(cells: list[str]) -> bool:
        has_numbers = any(_holds_numbers(cells[n]) for n in steady if n < len(cells))
        if is_comment(cells) and (len(cells) != width or 0 in steady or not _TAG.match(cells[0])):
            return False
        return has_numbers and not has_names(cells)

    start = next((n for n, (_, cells) in enumerate(rows) if is_data(cells)), len(rows) - 1)
    header, is_named = [], False
    for n, (_, cells) in enumerate(rows[:start]):
        is_padded_title = steady != [0] and not any(cells[1:])
        if len(cells) < width or is_padded_title or not has_names(cells):
            continue
        if is_named and any(map(is_number, cells)):
            start = n  # It is a bad row, and not a second header.
            break
        if not is_comment(cells) or (cells[0] == "#" and delimiter != " "):
            header, start = cells, n + 1
        is_named = is_named or delimiter != " " or cells is header
    if start + 1 < len(rows) and not any(map(str.isalnum, "".join(rows[start][1]))):
        start += 1  # A row of units.
    body = [cells for _, cells in rows[start:] if cells != header]
    body = [cells for cells in body if not is_comment(cells)] or body
    numeric = [n for n in range(width) if any(_holds_numbers(c[n]) for c in body if n < len(c))]
    return Layout(delimiter, width, numeric, rows[:start], header, rows[start:])


def _is_printed(head: list[str], layout: Layout) -> bool:
    """Whether a line starts a list, and is not a row that has a list in one of its cells."""
    first = layout.body[0][1]
    if _is_balanced("".join(first)) and any(
        re.search(r"^\[[^]]*$|[\[({]-?\d+$", cell) for cell in first
    ):
        return True  # The delimiter cuts a list in two.
    lines = (COMMENT.sub("", line).strip() for line in head)
    found = next(((n, line) for n, line in enumerate(lines, 1) if opens_list(line)), None)
    if found is None or found[0] > layout.body[0][0] + 1:
        return False
    cells = dict(layout.above + layout.body).get(found[0], [])
    is_row = len(cells) == layout.width and all(map(_is_balanced, cells))
    is_plain = layout.delimiter != " " and (layout.header or not re.match(r"[\w ]+[:=]", found[1]))
    return not (is_row and (is_plain or '"' in found[1]))


def _holds_numbers(cell: str) -> bool:
    return is_number(cell) or is_list(cell) or bool(_HEXADECIMAL.fullmatch(cell))


def _is_balanced(cell: str) -> bool:
    return sum(map(cell.count, "[({")) == sum(map(cell.count, "])}"))
