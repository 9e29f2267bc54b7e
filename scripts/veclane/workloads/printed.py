"""Lists of numbers: plain, as a program prints them, or as its source declares them.

    file  = title* (items | row+)
    row   = [label] list | label items
    list  = "[" items "]" | "(" items ")" | "{" items "}" | name "(" items ")"
    items = numbers or lists, separated by white space, commas, semicolons or bars

A label is a few words, or text that ends in ``:``, ``=`` or ``<-``. Only its digits may differ
between rows. Comments, R's ``[1]``, C's ``5u`` and keywords such as ``dtype=int32`` are skipped.
"""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

from veclane.io.names import choose, same_name

from .columns import FEW_ROWS, describe_shape, note_unused, pick_number, picks_one, picks_row
from .lines import COMMENT, Text
from .numbers import Cells, is_number, is_word

_OPENER = r"(?:[A-Za-z][\w.]*+\(|[\[({])"
_LABEL = r"(?:(?![\[({]\s*-?\d+[,\s]).){1,200}?(?:[:=]|<-)"
_WORDS = r"(?:\s*+(?:[^\W\d]|[<>*&-])[\w<>*&.-]*+(?:\[\d*\])*+(?!\()){0,12}?"
#: Matches up to a row's first bracket or number. 'A title (2024)' is no row.
ROW_START = re.compile(
    rf"""(?P<label> (?:{_LABEL})? {_WORDS} \s*+ ) "? (?! (?<=\w\ ) \( )
        (?= (?P<opener>{_OPENER}) (?:\s*+{_OPENER})*+ \s*+
            (?: ['"]?[+-]?\d | (?i:nan|none|null|inf(?:inity)?)\b | $ | \] ) )
    | (?P<bare> [^\W\d][\w\ ]{{0,200}} [:=] ) (?= (?:[\ ,]*+-?\d++){{2,}}+ [\s,;]*+ $ )""",
    re.VERBOSE,
)
_SKIPPED = re.compile(
    r"\b(?:dtype|device|requires_grad)=[^\s,)]+|(?<=, )shape=\([\d, ]*\)|/\*.*?\*/"
    r"|^ *\[\d+\](?= +-?\d)|(?<=\d)[uUlL]{1,3}\b|(?<=[\])}])\"$"
)
_TOKEN = re.compile(rf"{_OPENER}|[\])}}]|[^\s,;|\[\](){{}}]++")
#: Commas or spaces may group the digits of one number, or separate several.
_AMBIGUOUS = re.compile(r"-?\d{1,3}([, ]\d{3})+|-?\d+,0+")
#: A memory image with no letter in it, such as 0000 0010 0020.
_ALIGNED_ADDRESSES = re.compile(r"(0\d\d+0\s+)+0\d\d+0")
#: A line such as 'ff' could be the first number of a memory image, and so is no title.
_HEX_DIGITS = re.compile(r"[0-9a-fA-F]+")


def items(text: str) -> list[str]:
    """The items of a list, without its brackets."""
    return [token for token in _TOKEN.findall(_SKIPPED.sub("", text)) if token[-1] not in "[](){}"]


def read_list(text: Text, column: str | None, notes: list[str]) -> Iterator[Cells]:
    first = next((n for n, line in text.head.items() if not _is_title(line, column)), None)
    titles = {n: line for n, line in text.head.items() if n < (first or n + 1) and line != '""'}
    last, title = max(titles.items(), default=(0, ""))
    if first is None:
        found = f": line {last} has {title[:40]!r}" if title else ""
        raise ValueError(f"there are no indices in it{found}")
    notes += [f"line {number} was taken for a title" for number in titles]
    body, title = [line for number, line in text.head.items() if number >= first], title.strip('"')
    if not titles and _ALIGNED_ADDRESSES.fullmatch(" ".join(body)):
        raise ValueError(f"line {first}: these may be hexadecimal: write 0x, or a header if not")

    is_column = len(text.head) > 1 and all(map(_is_one_number, body))
    if column and titles and same_name(column, title):
        column = None
    if not is_column or (column and not picks_one(column)):
        parts = filter(itemgetter(2), _parts(text, first))
        rows = (row for _, row in groupby(parts, itemgetter(0)))
        return _pick(rows, column, notes) if column and picks_one(column) else _join(rows, notes)
    if column and column.isdecimal():
        pick_number(column, 1)
    elif column and titles:
        choose("column", column, [title])
    else:
        note_unused(column, "a flat list", notes)
    return _one_to_a_line(text, last + 1)


def _is_title(line: str, column: str | None) -> bool:
    """Whether it is mostly words, or the name that is asked for, or only draws a rule."""
    if column and not column.isdecimal() and same_name(column, line.strip('"')):
        return True
    if ROW_START.match(line) or _HEX_DIGITS.fullmatch(line):
        return False
    words, numbers = sum(map(is_word, items(line))), sum(map(is_number, items(line)))
    return words >= max(numbers, 1) or not any(map(str.isalnum, line))


def _is_one_number(line: str) -> bool:
    return line == '""' or (is_number(line) and len(items(line)) <= 3)


def _one_to_a_line(text: Text, first: int) -> Iterator[Cells]:
    for start, piece in text.pieces:
        # No message will need the lines of numbers that are so short and so plain.
        if start >= first and re.fullmatch(r"(?:\d{0,9}+\n)*+", piece):
            yield start, piece.split()
            continue
        lines = enumerate(piece.split("\n"), start)
        for number, line in islice(lines, max(first - start, 0), None):
            if _AMBIGUOUS.fullmatch(line := COMMENT.sub("", line).strip()):
                raise ValueError(
                    f"line {number}: {line!r} may be one number or several: save the numbers "
                    "without separators in them, or pass --column all to split it"
                )
            yield number, [line] if is_number(line) else items(line)


_Part = tuple[int, int, list[str]]
"""The number of a row, that of a line, and the items of the row that are on the line."""


def _parts(text: Text, first: int) -> Iterator[_Part]:
    """A row is a line of a plain list, or an innermost list in brackets."""
    row, form, opened, previous, in_comment = 0, None, [], 0, False
    for number, whole in (n for at, piece in text.pieces for n in enumerate(piece.split("\n"), at)):
        if number < first or (number == previous and in_comment):
            continue
        line = _SKIPPED.sub("", code := COMMENT.sub("", whole)).strip()
        row += number != previous and not opened
        previous, in_comment = number, code != whole
        if not opened and (start := ROW_START.match(line)):
            label = start["label"] or start["bare"] or ""
            own = re.sub(r"[\d\s]", "", label), start["opener"]
            if (form := form or own) != (own[0] or form[0], own[1]):
                raise ValueError(f"line {number}: {line[:40]!r} starts another list: save only one")
            line = line[start.end() :].removesuffix("}" if "{" in label else "")
        cells, has_brackets = [], form and form[1]
        for token in _TOKEN.findall(line):
            if has_brackets and token[-1] in "[({":
                opened.append(token)
            elif opened and token in "])}":
                token = opened.pop()
            elif opened or not has_brackets:
                cells.append(token)
                continue
            else:
                raise ValueError(f"line {number}: {token[:40]!r} is outside the list's brackets")
            if len(token) == 1:  # array( and np.int64( add no dimension.
                yield row, number, cells
                row, cells = row + 1, []
        yield row, number, cells
    if opened:
        raise ValueError(f"line {previous}: the file ends inside a list, so it was cut short")


def _join(rows: Iterator[Iterator[_Part]], notes: list[str]) -> Iterator[Cells]:
    """Every item. The note gives the shape, once that is known."""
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
        notes[notes.index(note)] = describe_shape((count, *widths), None)


def _pick(parts: Iterator[Iterator[_Part]], column: str, notes: list[str]) -> Iterator[Cells]:
    """One item of each row, or one row."""
    rows = ([(line, [cell]) for _, line, cells in row for cell in cells] for row in parts)
    first = list(islice(rows, FEW_ROWS + 1))
    if len(first) <= 1:
        note_unused(column, "a flat list", notes)
        yield from chain(*first)
    elif len(set(map(len, first))) == 1 and picks_row(len(first), len(first[0])):
        notes.append(describe_shape((len(first), len(first[0])), column))
        yield from first[pick_number(column, len(first), "rows")]
    else:
        notes.append(f"read column {column} of rows of {len(first[0])} numbers")
        for row in chain(first, rows):
            yield row[pick_number(column, len(row), f"columns of line {row[0][0]}")]
