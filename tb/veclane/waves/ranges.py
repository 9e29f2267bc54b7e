"""Ranges of cycles and of addresses, as users type them."""

import re

#: Stands for the end of a range that has none.
ENDLESS = 2**64 - 1

_NUMBER = r"0x[0-9a-f][0-9a-f_]{0,24}|[0-9][0-9_]{0,26}|[0-9]{1,3}(?:,[0-9]{3}){1,6}"
_RANGE = re.compile(rf"({_NUMBER})?\s*(:|\.\.|-)?\s*({_NUMBER})?", re.IGNORECASE)


def parse_range(text: str, *, what: str) -> tuple[int, int]:
    """The first and the last of ``FIRST:LAST``, ``FIRST:``, ``:LAST`` or one number."""
    parts = _RANGE.fullmatch(text.strip())
    match parts.groups() if parts else None:
        # Alone, 100,200 may well be meant as two numbers.
        case (str(only), None, None) if "," not in only:
            return _number(only), _number(only)
        case (None, "-", _):
            pass
        case (start, str(), end) if start or end:
            first, last = _number(start or "0"), _number(end) if end else ENDLESS
            if first > last:
                raise ValueError(f"{what} {text} ends before it begins")
            return first, last
    raise ValueError(f"{what} takes FIRST:LAST, such as 100:200, 100: or :0x1f, not {text!r}")


def _number(text: str) -> int:
    return int(re.sub("[_,]", "", text), 16 if "x" in text.lower() else 10)
