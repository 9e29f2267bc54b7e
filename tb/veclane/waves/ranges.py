"""Ranges of cycles and of addresses, as users type them."""

import re

#: Stands for the end of a range that has none.
ENDLESS = 2**64 - 1

_NUMBER = r"\s*(0x[0-9a-f]+|[0-9]+)?\s*"


def parse_range(text: str, *, what: str) -> tuple[int, int]:
    """The first and the last of ``FIRST:LAST``, ``FIRST:``, ``:LAST`` or one number."""
    ends = re.fullmatch(f"{_NUMBER}(?::{_NUMBER})?", text.lower())
    if not ends or not any(ends.groups()):
        raise ValueError(f"{what} takes FIRST:LAST, such as 100:200, 100: or :0x1f, not {text!r}")
    first, last = ends[1] or "0", ends[2] or (str(ENDLESS) if ":" in text else ends[1])
    first, last = (int(end, 16 if "x" in end else 10) for end in (first, last))
    if first > last:
        raise ValueError(f"{what} {text} ends before it begins")
    return first, last
