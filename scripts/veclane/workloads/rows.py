"""Splitting text into rows of cells, and finding where the data starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from .numbers import is_failed_number, is_number

#: In order of preference. None is any run of white space.
_DELIMITERS = ("\t", ";", "|", ",", None)
_MOST_COLUMNS = 16_384
SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 1 << 18
_DECLARATION = re.compile(r'\A"?sep=(.)"?[ ,;]*$', re.IGNORECASE | re.MULTILINE)
COMMENT = re.compile(r"(?:^|\s)(?:#(?![A-Z/]+[!?0A])|%|//).*")
#: A line that only draws a rule, or nothing.
_RULE = re.compile(r"[\s|+:]*+(?:[-=]{2,}+[\s|+:]*+)*+")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return bool(COMMENT.match(self.cells[0]))

    @property
    def has_number(self) -> bool:
        return not self.is_comment and any(map(is_number, self.cells))

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Table:
    above: list[Row]
    """Titles, comments and the header."""
    body: list[Row]
    width: int
    """Cells in most rows of the body."""
    delimiter: str | None

    @property
    def header(self) -> Row | None:
        """The last line above the body that has a name for each column."""
        rows = [row for row in self.above if not row.is_comment and len(row.cells) >= self.width]
        return rows[-1] if rows else None


def split_table(text: str, most_rows: int) -> Table:
    """Use the delimiter that gives most rows of numbers the same number of cells."""
    candidates = _DELIMITERS
    if declared := _DECLARATION.match(text):
        candidates, text = (declared[1],), text[declared.end() :]
    scores = {each: _regularity(text[:_SAMPLE_CHARACTERS], each) for each in candidates}
    delimiter = max(scores, key=lambda each: (scores[each][0], scores[each][1] > 1))
    width = scores[delimiter][1]

    rows = _rows(text.rstrip("\n") + "\n", delimiter)
    above, body = [], []
    for row in rows:
        if row.has_number and (len(row.cells) == width or all(map(is_number, row.filled))):
            body = [row, *islice(rows, most_rows + SAMPLE_ROWS)]
            break
        above.append(row)
    if body and body[-1].cells[-1].endswith("\n") and len(body) < most_rows:
        raise ValueError(f"line {body[-1].line}: a quotation mark is never closed")
    table = Table(above, body, width, delimiter)
    return Table([*above, body[0]], body[1:], width, delimiter) if _hides_header(table) else table


def _hides_header(table: Table) -> bool:
    """Whether the first row of the body is a header in which some names are numbers."""
    if not table.body:
        return False
    first, *rest = table.body[:SAMPLE_ROWS]
    # pandas numbers the columns that have no names, above its own column of row numbers.
    if first.cells == ["", *map(str, range(table.width - 1))]:
        return True
    rest = [row for row in rest if len(row.cells) == table.width and not row.is_comment]
    if table.header or table.delimiter is None or not rest:
        return False
    return any(
        _is_name(cell) and all(is_number(row.cells[n]) for row in rest)
        for n, cell in enumerate(first.cells[: table.width])
    )


def _is_name(cell: str) -> bool:
    return cell[:1].isalpha() and not is_failed_number(cell)


def _regularity(sample: str, delimiter: str | None) -> tuple[int, int]:
    """How many rows with a number in them share the commonest width, and that width.

    They count double under a header that splits alike, as ``1,2`` also passes for one number.
    """
    rows = list(islice(_rows(sample, delimiter), SAMPLE_ROWS))
    widths = Counter(len(row.cells) for row in rows if row.has_number)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    above = list(takewhile(lambda row: not row.has_number, rows))
    is_named = delimiter and width > 1 and above and len(above[-1].filled) == width
    return (2 * count if is_named else count), width


def _rows(text: str, delimiter: str | None) -> Iterator[Row]:
    """The rows that are not blank."""
    for line, cells in _split(text, delimiter):
        if not all(map(_RULE.fullmatch, cells)):
            yield Row(line, [cell.strip(" \t") for cell in cells[:_MOST_COLUMNS]])


def _split(text: str, delimiter: str | None) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    if delimiter is None:
        for number, line in enumerate(lines, 1):
            yield number, re.findall(r'"[^"]*"|[^ \t\n]+', line)
        return
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    for cells in reader:
        yield start, cells
        start = reader.line_num + 1
