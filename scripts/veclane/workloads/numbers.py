"""Whole numbers as programs and spreadsheets write them."""

import re
from collections.abc import Sequence

from .workload import require_index

Cell = tuple[int, str]
"""A line number, and text from that line."""

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_HEX = re.compile(r"0x[0-9a-f]+", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,.'\u2019_ \u202f])\d{3}(\1\d{3})*(?!\1)([.,]0*)?")
_FAILED = re.compile(r"[+-]?(nan|inf|infinity|\d\S*)|#?n/?a|null|none|#[\w/]+[!?]", re.IGNORECASE)
#: Excel's ways to keep a number as text, and the quotes around a list's items.
_WRAPPING = " \t'\"="


def clean(text: str) -> str:
    return text.strip(_WRAPPING).replace("\N{MINUS SIGN}", "-")


def is_number(text: str) -> bool:
    return any(form.fullmatch(clean(text)) for form in (_PLAIN, _HEX, _GROUPED))


def is_failed_number(text: str) -> bool:
    """Whether this stands where a number should have been, and so is no title."""
    return bool(_FAILED.fullmatch(clean(text)))


def parse_indices(cells: Sequence[Cell]) -> list[int]:
    """The cells of one column, which are taken together to tell 1.000 (one) from 1.000 (1000)."""
    texts = [clean(text) for _, text in cells]
    three_decimals = all(re.fullmatch(r"[+-]?\d+[.,]000", text) for text in texts)
    thousands = all(_GROUPED.fullmatch(t) or re.fullmatch(r"[+-]?\d{1,3}", t) for t in texts)
    indices = []
    for (line, _), text in zip(cells, texts, strict=True):
        try:
            indices.append(_parse(text, three_decimals, thousands))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return indices


def _parse(text: str, three_decimals: bool, thousands: bool) -> int:
    if not text:
        raise ValueError("the index is missing")
    if text == "...":
        raise ValueError("'...' is not a whole number: save the array itself, not its summary")
    if _HEX.fullmatch(text):
        return require_index(int(text, 16))
    plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
    if grouped and not three_decimals:
        if plain and (grouped[1] == "." or not thousands):
            raise ValueError(
                f"{text!r} is a fraction or has a thousands separator: save plain whole numbers"
            )
        return require_index(int(text.removesuffix(grouped[3] or "").replace(grouped[1], "")))
    if not plain:
        raise ValueError(f"{text[:40]!r} is not a whole number")
    return require_index(int(text) if text.isdecimal() else float(text.replace(",", ".")))
