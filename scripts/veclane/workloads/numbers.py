"""Whole numbers as programs and spreadsheets write them."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np

from .method import Method
from .sampling import Stream
from .workload import require_index

Cells = tuple[int, list[str]]
"""A line's number, and the text of some cells on that line."""

_BATCH = 1 << 15
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e(?P<sign>\+?)-?\d{1,3})?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,.'\u2019_ ])\d{3}((?P=mark)\d{3})*")
_ZERO_CENTS = re.compile(r"(?<=,\d{3})\.0+$")
_NUMBER = re.compile(f"{_GROUPED.pattern}|{_PLAIN.pattern}|0x[0-9a-f]+", re.IGNORECASE)
#: Without a prefix. 1e3 is a thousand, but 01e0 and 10e4 are addresses.
_HEXADECIMAL = re.compile(r"(?!\d+$|[1-9]e\d$)[0-9a-f]+", re.IGNORECASE)
_FAILED = re.compile(r"[+-]?(nan|inf|infinity|@?\d\S*)|#?n/?a|null|none|#[\w/]+[!?]", re.IGNORECASE)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_clean(text)))


def is_word(text: str) -> bool:
    """Whether it could be a name, and is no number or failed attempt at one, such as NaN."""
    return any(map(str.isalpha, text)) and not (_FAILED.fullmatch(_clean(text)) or is_number(text))


def parse_indices(lines: Iterable[Cells], method: Method, place: str = "line") -> Iterator[Stream]:
    """The indices, a batch at a time. ``place`` is what the numbers in ``lines`` count."""
    texts, numbers = [], []
    for number, cells in lines:
        texts += cells
        numbers += [number] * len(cells)
        if len(texts) >= (method.length or _BATCH):
            yield _parse_batch(texts[: method.length], numbers, place)
            texts, numbers = [], []
    yield _parse_batch(texts, numbers, place)


def _parse_batch(texts: list[str], numbers: list[int], place: str) -> Stream:
    if all(map(str.isdecimal, texts)) and max(map(len, texts), default=0) < 10:
        return np.array(texts, np.int64)
    texts = list(map(_clean, texts))
    # Only the other cells tell 1.000 (one) from 1.000 (a thousand).
    if all(re.fullmatch(r"-?\d+[.,]000", text) for text in texts) and not all(
        "," in text and _GROUPED.fullmatch(text) for text in texts
    ):
        texts = [text[:-4] for text in texts]
    has_thousands = all("," not in text or _GROUPED.fullmatch(text) for text in texts)
    indices = []
    try:
        for text in texts:
            indices.append(require_index(_parse(text, has_thousands)))
    except ValueError as error:
        raise ValueError(f"{place} {numbers[len(indices)]}: {error}") from None
    return np.array(indices, np.int64)


def _parse(text: str, has_thousands: bool) -> int:
    plain, shown = _PLAIN.fullmatch(text), repr(text[:40])
    if not text:
        raise ValueError("the index is missing")
    if "x" in text.lower() and is_number(text):
        return int(text, 16)
    if _HEXADECIMAL.fullmatch(text):
        raise ValueError(f"{shown} is not a whole number: write 0x before a hexadecimal one")
    if grouped := _GROUPED.fullmatch(text):
        if plain and (grouped["mark"] == "." or not has_thousands):
            raise ValueError(f"{shown} is a fraction or has a thousands separator: save integers")
        return int(text.replace(grouped["mark"], ""))
    if not plain or (value := Decimal(text.replace(",", "."))) != int(value):
        advice = ": save the array itself, not its summary" * (text == "...")
        raise ValueError(f"{shown} is not a whole number{advice}")
    # Its digits end before the units. But R writes 1e+05, and people 2.5e6, for exactly that.
    _, digits, exponent = value.as_tuple()
    if int(exponent) > 0 and len(digits) > (1 if plain["sign"] else 3):
        raise ValueError(f"{shown} lost its last digits when it was saved: save whole numbers")
    return int(value)


def _clean(text: str) -> str:
    """Without quotes, Excel's ways to keep a number as text, or the end of 1,234.00."""
    return _ZERO_CENTS.sub("", text.strip(" \t'\"=")).replace("\N{MINUS SIGN}", "-")
