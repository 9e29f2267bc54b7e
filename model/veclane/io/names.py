"""Looking up a name that a person typed, and showing one."""

import difflib
import re
import unicodedata
from collections.abc import Collection


def choose(kind: str, typed: str, names: Collection[str]) -> str:
    """The one of ``names`` that is meant, whatever its case and its dashes or underscores."""
    if typed in names:
        return typed
    by_key = {_key(name): name for name in names}
    if (name := by_key.get(_key(typed))) is not None:
        return name
    close = difflib.get_close_matches(_key(typed), by_key, n=1)
    hint = f"did you mean {by_key[close[0]]!r}? Choose" if close else "choose"
    raise ValueError(f"unknown {kind} {typed!r}: {hint} from {', '.join(names)}")


def same_name(first: str, second: str) -> bool:
    return _key(first) == _key(second)


def _key(name: str) -> str:
    return re.sub(r"[-_\s]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def printable(text: str) -> str:
    """With an escape for each character that a terminal would obey, or UTF-8 cannot hold."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
