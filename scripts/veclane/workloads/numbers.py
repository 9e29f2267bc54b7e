"""Whole numbers as programs and spreadsheets write them."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np

from .sampling import Stream
from .workload import INDEX_RANGE, require_index

Cells = tuple[int, list[str]]
"""A line's number, and the text of some indices on that line."""

_BATCH = 1 << 15
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
_PREFIXED = re.compile(r"0x[0-9a-f]+", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'\u2019_ \u202f])\d{3}(\1\d{3})*(?!\1)([.,]0*)?")
_NUMBER = re.compile(f"{_GROUPED.pattern}|{_PLAIN.pattern}|{_PREFIXED.pattern}", re.IGNORECASE)
_FAILED = re.compile(r"[+-]?(nan|inf|infinity|@?\d\S*)|#?n/?a|null|none|#[\w/]+[!?]", re.IGNORECASE)
_THREE_DECIMALS = re.compile(r"[+-]?\d+[.,]000")
HEX_DIGITS = re.compile(r"[0-9a-f]+", re.IGNORECASE)
#: Excel's ways to keep a number as text, and the quotes around a list's items.
_WRAPPING = " \t'\"="
#: So many different numbers in hexadecimal would have a letter among them.
_ENOUGH_FOR_A_LETTER = 32


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(_clean(text)))


def is_word(text: str) -> bool:
    """Whether it could be a name, and is no number or failed attempt at one, such as NaN."""
    text = _clean(text)
    return any(map(str.isalpha, text)) and not (_FAILED.fullmatch(text) or is_number(text))


def parse_indices(
    lines: Iterable[Cells], *, is_labelled: bool = False, place: str = "line"
) -> Iterator[Stream]:
    """The indices, a batch at a time. Those before an error are yielded before it is raised.

    Numbers with leading zeros may be a memory image, unless a header ``is_labelled`` them.
    """
    for number, batch in enumerate(_batches(lines)):
        texts = [text for _, cells in batch for text in cells]
        if number == 0 and not is_labelled:
            _require_decimal(batch, texts)
        try:
            indices = np.fromiter(map(int, texts), np.int64, len(texts))
            for extreme in indices.min(initial=0), indices.max(initial=0):
                require_index(int(extreme))
        except (ValueError, OverflowError):
            yield from _parse_each(batch, [_clean(text) for text in texts], place)
        else:
            yield indices


def _batches(lines: Iterable[Cells]) -> Iterator[list[Cells]]:
    batch, count = [], 0
    try:
        for line in lines:
            batch.append(line)
            if (count := count + len(line[1])) >= _BATCH:
                yield batch
                batch, count = [], 0
    except ValueError:
        yield batch
        raise
    yield batch


def _require_decimal(batch: list[Cells], texts: list[str]) -> None:
    distinct = set(map(_clean, texts))
    padded = {text for text in distinct if re.fullmatch(r"0+[1-9]\d+", text)}
    is_decimal = len(distinct) >= _ENOUGH_FOR_A_LETTER and re.search("[89]", "".join(distinct))
    # A letter among them is refused where it stands.
    if padded and not is_decimal and all(map(str.isdecimal, distinct)):
        line, text = next((n, t) for n, cells in batch for t in cells if _clean(t) in padded)
        raise ValueError(
            f"line {line}: {text!r} has leading zeros, so it may be hexadecimal, octal or binary: "
            "write hexadecimal numbers with 0x, or put a header above decimal ones"
        )


def _parse_each(batch: list[Cells], texts: list[str], place: str) -> Iterator[Stream]:
    """The cells are taken together, to tell 1.000 (one) from 1.000 (a thousand)."""
    three_decimals = all(map(_THREE_DECIMALS.fullmatch, texts))
    thousands = all(_GROUPED.fullmatch(t) or re.fullmatch(r"[+-]?\d{1,3}", t) for t in texts)
    indices = []
    try:
        for text in texts:
            indices.append(require_index(_parse(text, three_decimals, thousands)))
    except ValueError as error:
        yield np.array(indices, np.int64)
        line = [line for line, cells in batch for _ in cells][len(indices)]
        raise ValueError(f"{place} {line}: {error}") from None
    yield np.array(indices, np.int64)


def _parse(text: str, three_decimals: bool, thousands: bool) -> int:
    if not text:
        raise ValueError("the index is missing")
    if text == "...":
        raise ValueError("'...' is not a whole number: save the array itself, not its summary")
    if _PREFIXED.fullmatch(text):
        return int(text, 16)
    if HEX_DIGITS.fullmatch(text) and not text.isdecimal():
        raise ValueError(f"{text[:40]!r} is not a whole number: write 0x before a hexadecimal one")
    plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
    if grouped and not three_decimals:
        if plain and (grouped[1] == "." or not thousands):
            raise ValueError(
                f"{text!r} is a fraction or has a thousands separator: save plain whole numbers"
            )
        return int(text.removesuffix(grouped[3] or "").replace(grouped[1], ""))
    if not plain or (value := Decimal(text.replace(",", "."))) != int(value):
        raise ValueError(f"{text[:40]!r} is not a whole number")
    if plain[2] and int(value) in INDEX_RANGE and _is_rounded(value):
        raise ValueError(f"{text!r} lost its last digits when it was saved: save whole numbers")
    return int(value)


def _is_rounded(value: Decimal) -> bool:
    """Whether its digits end before the units. C and R write 1e+05 only for exactly that."""
    _, digits, exponent = value.as_tuple()
    return int(exponent) > 0 and (len(digits) > 1 or abs(value) >= 1_000_000)


def _clean(text: str) -> str:
    return text.strip(_WRAPPING).replace("\N{MINUS SIGN}", "-")
