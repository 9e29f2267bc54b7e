"""Lists of numbers: plain, as a program prints them, or as its source declares them.

    file  = title* (items | row+)
    row   = [label] list | label items
    list  = "[" items "]" | "(" items ")" | "{" items "}" | name "(" items ")"
    items = numbers or lists, separated by white space, commas, semicolons or bars

A label is text that ends in ``:``, ``=`` or ``<-``, or a few words. Every row has the same label,
but for the digits in it. Comments, R's ``[1]``, C's ``5u`` and keywords such as ``dtype=int32``
are allowed.
"""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from veclane.io.names import choose, same_name

from .columns import (
    FEW_ROWS,
    describe_shape,
    is_all,
    note_unused,
    pick_number,
    picks_one,
    picks_row,
)
from .lines import COMMENT, Text
from .numbers import HEX_DIGITS, Cells, is_number, is_word, parse_indices
from .sampling import Stream

_OPENER = r"(?:[A-Za-z][\w.]*+\(|[\[({])"
_LABEL = r"(?:(?![\[({]\s*-?\d+[,\s]).){1,200}?(?:[:=]|<-)"
_WORDS = r"(?:\s*+(?:[^\W\d]|[<>!*&.-])[\w<>!*&.-]*+(?:\[\d*\])*+(?!\()){0,12}?"
_LIST = re.compile(
    rf"""(?P<label> (?:{_LABEL})? {_WORDS} \s*+ (?:\[\]\w+)? ) "?
    (?! (?<=\w\ ) \( )  # 'A title (2024)' is no list.
    (?= (?P<opener>{_OPENER}) \s*+ (?:{_OPENER}\s*+)*+
        (?:['"]?[+-]?\d|(?i:nan|null|none|inf)\b|$|\]) )""",
    re.VERBOSE,
)
_BARE_LIST = re.compile(
    r"(?P<label>[^\W\d][\w ]{0,200}[:=])(?P<opener>)(?=(?:[ ,]*+-?\d++){2,}+[\s,;]*+$)"
)
_SKIPPED = re.compile(
    r"\b(?:dtype|device|requires_grad)=[^\s,)]+|(?<=, )shape=\([\d, ]*\)|/\*.*?\*/"
    r"|^ *\[\d+\](?= +-?\d)|(?<=\d)[uUlL]{1,3}\b"
)
_TOKEN = re.compile(rf"{_OPENER}|[\])}}]|[^\s,;|\[\](){{}}]++")
_ONLY_NUMBERS = re.compile(r"[\d\s,;|.+eE-]*+")
_ITEM = re.compile(r"[^\s,;|]+")
#: Commas or spaces may group the digits of one number, or separate several.
_AMBIGUOUS = re.compile(r"-?\d{1,3}([, ]\d{3})+|-?\d+,0+")

Part = tuple[int, int, list[str]]
"""Numbers of one row on one line: the row's number, the line's, and their text."""


def opens_list(line: str) -> re.Match[str] | None:
    """The label of a row, which may be empty, if the line starts one."""
    return _LIST.match(line) or _BARE_LIST.match(line)


def read_list(text: Text, column: str | None, notes: list[str]) -> Iterator[Stream]:
    head = [COMMENT.sub("", line).strip() for line in text.head]
    first = _first_line(head, column, notes)
    titles = [line.strip('"') for line in head[:first] if line]
    if column and titles and same_name(column, titles[-1]):
        column = None
    body = list(filter(None, head[first:]))
    is_column = (len(body) > 1 or titles) and all(map(_is_one_number, body))
    if is_all(column) or not is_column:
        return parse_indices(_select(_Parser().parts(text, first), column, notes))
    if column and column.isdecimal():
        pick_number(column, 1)
    elif column and titles:
        choose("column", column, titles[-1:])
    else:
        note_unused(column, "a flat list", notes)
    return parse_indices(_one_to_a_line(text, first), is_labelled=bool(titles))


def _is_one_number(line: str) -> bool:
    return is_number(line) and line.count(" ") + line.count(",") < 3


def _first_line(head: list[str], column: str | None, notes: list[str]) -> int:
    """Where the numbers start, from 0. A line above them is a title if it is mostly words."""
    for number, line in enumerate(head):
        items = re.findall(r"[^\s,;|\[\](){}]+", line)
        if not any(map(str.isalnum, line)) and not opens_list(line):
            if line == '""' and any(head[:number]) and is_number("".join(head[number + 1 :][:1])):
                return number
        elif not same_name(column or "", line.strip('"')):
            is_title = sum(map(is_word, items)) >= max(sum(map(is_number, items)), 1)
            # A line such as 'ff' could be the first number of a memory image.
            if not is_title or opens_list(line) or HEX_DIGITS.fullmatch(line):
                return number
            notes.append(f"line {number + 1} was taken for a title")
    found = [f": line {number} has {line[:40]!r}" for number, line in enumerate(head, 1) if line]
    raise ValueError(f"there are no indices in it{''.join(found[-1:])}")


def _one_to_a_line(text: Text, first: int) -> Iterator[Cells]:
    done = 0
    for lines in text.blocks():
        # No message will need the number of a line that is so short and so plain.
        if done and all(map(str.isdecimal, lines)) and max(map(len, lines), default=0) < 10:
            yield done, lines
        else:
            numbered = islice(enumerate(lines, done + 1), max(first - done, 0), None)
            yield from ((number, _cells_of(number, line)) for number, line in numbered)
        done += len(lines)


def _cells_of(number: int, line: str) -> list[str]:
    if _AMBIGUOUS.fullmatch(line := COMMENT.sub("", line).strip()):
        raise ValueError(
            f"line {number}: {line!r} may be one number or several: save the numbers "
            "without separators in them, or pass --column all to split it"
        )
    return [line] if is_number(line) else _ITEM.findall(line)


class _Parser:
    """A row is a line of a plain list, or an innermost list in brackets."""

    def __init__(self) -> None:
        self._row = 0
        self._open: list[str] = []
        self._form: tuple[str, str] | None = None
        """The first row's label, without its digits, and how its list opens."""

    def parts(self, text: Text, first: int) -> Iterator[Part]:
        number, is_start, in_comment = 1, True, False
        for piece in text.pieces():
            for offset, line in enumerate(piece.split("\n")):
                if offset:
                    number, is_start, in_comment = number + 1, True, False
                    self._row += not self._open
                if line and number > first and not in_comment:
                    code = line if _ONLY_NUMBERS.fullmatch(line) else COMMENT.sub("", line)
                    yield from self._line(number, code, is_start)
                    is_start, in_comment = False, code != line
        if self._open:
            raise ValueError(f"line {number}: the file ends inside a list, so it was cut short")

    def _line(self, number: int, line: str, is_start: bool) -> Iterator[Part]:
        if _ONLY_NUMBERS.fullmatch(line) and (self._open or not self._form or not is_start):
            if cells := _ITEM.findall(line):
                yield self._row, number, cells
            return
        line, is_bare = _SKIPPED.sub("", line), not is_start
        if is_start and not self._open and (opening := opens_list(line.lstrip())):
            self._require_same_form(number, opening)
            line, is_bare = line.lstrip()[opening.end() :], opening.re is _BARE_LIST
        cells: list[str] = []
        for token in _TOKEN.findall(line.removesuffix('"') if self._form else line):
            if token[-1] in "[({" and self._form:
                self._open.append(token)
            elif token in "])}" and self._open:
                token = self._open.pop()
            elif token == "}" and self._form and "{" in self._form[0]:
                continue  # The label opened a dictionary.
            elif self._open or is_bare or not self._form:
                cells.append(token)
                continue
            else:
                raise ValueError(f"line {number}: {token[:40]!r} is outside the list's brackets")
            if len(token) == 1:  # array( and np.int64( add no dimension.
                if cells:
                    yield self._row, number, cells
                self._row, cells = self._row + 1, []
        if cells:
            yield self._row, number, cells

    def _require_same_form(self, number: int, opening: re.Match[str]) -> None:
        label, opener = re.sub(r"[\d\s]", "", opening["label"]), opening["opener"]
        self._form = self._form or (label, opener)
        if (label or self._form[0], opener) != self._form:
            start = opening["label"].strip()[:40] or opener
            raise ValueError(f"line {number}: {start!r} starts another list: save one to a file")


def _select(parts: Iterator[Part], column: str | None, notes: list[str]) -> Iterator[Cells]:
    rows = (row for _, row in groupby(parts, itemgetter(0)))
    if column and picks_one(column):
        return _pick(([part[1:] for part in row] for row in rows), column, notes)
    return _every_cell(rows, column, notes)


def _every_cell(
    rows: Iterator[Iterator[Part]], column: str | None, notes: list[str]
) -> Iterator[Cells]:
    widths, count, note = set(), 0, "its rows hold several numbers, all of which were read"
    for count, row in enumerate(rows, 1):
        if count > 1 and widths != {1} and note not in notes:
            notes.append(note)
        width = 0
        for _, line, cells in row:
            width += len(cells)
            yield line, cells
        widths.add(width)
    if len(widths) == 1 and note in notes:
        notes[notes.index(note)] = describe_shape((count, *widths), column)


def _pick(rows: Iterator[list[Cells]], column: str, notes: list[str]) -> Iterator[Cells]:
    first = list(islice(rows, FEW_ROWS + 1))
    widths = [sum(len(cells) for _, cells in row) for row in first]
    if len(first) <= 1:
        note_unused(column, "a flat list", notes)
        yield from chain.from_iterable(chain(first, rows))
    elif len(set(widths)) == 1 and picks_row(len(first), widths[0]):
        notes.append(describe_shape((len(first), widths[0]), column))
        yield from first[pick_number(column, len(first), "rows")]
    else:
        notes.append(f"read column {column} of rows of {widths[0]} numbers")
        for row in chain(first, rows):
            cells = [(line, [cell]) for line, cells in row for cell in cells]
            yield cells[pick_number(column, len(cells), f"columns of line {row[0][0]}")]
